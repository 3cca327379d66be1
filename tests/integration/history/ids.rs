//! Under one `--seed`, states that travel between servers never meet their own ids again.

use std::collections::BTreeSet;

use super::*;

const NETWORK: &str = "
Resources: {Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}}
Outputs: {Vpc: {Value: !Ref Vpc}}";

/// Deploys a few stacks, and gives the ids of their VPCs and of the requests.
fn deploy(server: &Server, prefix: &str) -> Vec<String> {
    let deploy = |number| {
        let name = format!("{prefix}{number}");
        let created = act(server, "CreateStack", &name, &[("TemplateBody", NETWORK)]);
        let described = act(server, "DescribeStacks", &name, &[]);
        [element(&created, "RequestId"), element(&described, "OutputValue")].map(|id| id.unwrap().to_owned())
    };
    (0..8).flat_map(deploy).collect()
}

fn export(server: &Server, path: &str) {
    server.run(&["snapshot", "export", &server.head().to_string(), path]);
}

fn assert_distinct(ids: &[String]) {
    assert_eq!(ids.iter().collect::<BTreeSet<_>>().len(), ids.len(), "{ids:?}");
}

#[test]
fn a_chain_of_exports_never_repeats_an_id_and_is_still_repeatable() {
    let scratch = Scratch::new();
    let (path, first) = (scratch.path("export"), Server::with(&["--seed", "1"]));
    let mut ids = deploy(&first, "first");
    export(&first, &path);
    for name in ["second", "third"] {
        let [server, twin] = [(); 2].map(|()| Server::with(&["--seed", "1", "--from", &path]));
        ids.extend(deploy(&server, name));
        assert!(ids.ends_with(&deploy(&twin, name)));
        export(&server, &path);
    }
    assert_distinct(&ids);
}

#[test]
#[ignore = "slow"]
fn an_import_keeps_ids_apart_through_restores_restarts_and_resets() {
    let scratch = Scratch::new();
    let (path, theirs) = (scratch.path("export"), Server::with(&["--seed", "1"]));
    let mut ids: Vec<_> = ["a", "b", "c", "d", "e"].into_iter().flat_map(|prefix| deploy(&theirs, prefix)).collect();
    export(&theirs, &path);
    let flags = ["--seed", "1", "--data-dir", &scratch.path("data")];
    for (index, command) in
        [&["snapshot", "import", "theirs", &path][..], &["compact"], &["snapshot", "restore", "0"], &["reset"]]
            .into_iter()
            .enumerate()
    {
        let server = Server::with(&flags);
        server.run(command);
        ids.extend(deploy(&server, &format!("ours{index}x")));
    }
    assert_distinct(&ids);
}
