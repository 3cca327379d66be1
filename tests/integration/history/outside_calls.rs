//! Handlers that take their time, and use the server that called them.

use std::sync::{Arc, Barrier};

use super::*;

#[test]
#[ignore = "slow"]
fn hundreds_of_handlers_can_use_the_server_while_all_of_them_are_being_called() {
    const HANDLERS: usize = 200;
    let all_are_called = Arc::new(Barrier::new(HANDLERS));
    let endpoint = concurrent_lambda(move |event| {
        all_are_called.wait();
        let (url, _) = event["ResponseURL"].as_str().unwrap().split_once("/_cumulog/").unwrap();
        let key = format!("/bucket/{}", event["LogicalResourceId"].as_str().unwrap());
        assert_eq!(s3(url, "PUT", &key, b"hello").0, 200);
        assert_eq!(send(&format!("{url}/_cumulog/ui"), "GET", &[], b"").unwrap().0, 200);
        reply_to(&event);
        Value::Null
    });
    let server = Server::with(&["--lambda-endpoint", &endpoint]);
    put_object(&server, "first", b"");
    let token = "arn:aws:lambda:us-east-1:000000000000:function:handler";
    let thing =
        |index| (format!("Thing{index}"), json!({ "Type": "Custom::Thing", "Properties": { "ServiceToken": token } }));
    create(&server, "app", &json!({ "Resources": (0..HANDLERS).map(thing).collect::<Value>() }).to_string());
    await_status(&server, "app", "CREATE_COMPLETE");
    assert_eq!(object(&server.url, "Thing199").unwrap(), b"hello");
}
