//! What ECS refuses of how a service is launched, scheduled and deployed.

use super::{CREATE_SERVICE, ECS_SERVICE, TASK_DEFINITION, is_on_fargate, refuse};
use crate::catalog::values;
use crate::services::{Failure, Rule, When, Write};

pub const RULES: &[Rule] = &[
    Rule {
        id: "ecs-launch-type-or-strategy",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "A service has a LaunchType or a CapacityProviderStrategy, and not both.",
        source: CREATE_SERVICE,
        check: |write| {
            let message = "Specifying both a launch type and capacity provider strategy is not supported. Remove one \
                           and try again.";
            (write.get("LaunchType").is_filled() && write.get("CapacityProviderStrategy").is_filled())
                .then(|| refuse(write, write.get("LaunchType"), message))
        },
    },
    Rule {
        id: "ecs-strategy-weight",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "At least one capacity provider of a strategy has a weight above zero.",
        source: CREATE_SERVICE,
        check: |write| {
            let strategy = write.get("CapacityProviderStrategy");
            let message = "There are no capacity providers in the capacity provider strategy with a weight value \
                           greater than zero. Specify a weight value greater than zero for at least one capacity \
                           provider and try again.";
            (strategy.is_filled() && strategy.items().all(|provider| provider.get("Weight").number() == Some(0.0)))
                .then(|| refuse(write, strategy, message))
        },
    },
    Rule {
        id: "ecs-launch-type-settings",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "A service on Fargate has no placement and is no daemon, and one on EC2 has no PlatformVersion.",
        source: CREATE_SERVICE,
        check: launch_type_settings,
    },
    Rule {
        id: "ecs-daemon",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "A daemon has no DesiredCount, no placement strategy, and a MaximumPercent of 100.",
        source: CREATE_SERVICE,
        check: daemon,
    },
    Rule {
        id: "ecs-deployment-percentages",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "MinimumHealthyPercent is at most 100, MaximumPercent is at least 100, and they leave room to deploy.",
        source: CREATE_SERVICE,
        check: percentages,
    },
    Rule {
        id: "ecs-task-definition-required",
        types: &[ECS_SERVICE],
        when: When::Create,
        says: "A service has a TaskDefinition, unless its deployment controller is EXTERNAL.",
        source: CREATE_SERVICE,
        check: |write| {
            let task = write.get("TaskDefinition");
            (task.is_blank() && write.get("DeploymentController/Type").text_or("ECS")? != "EXTERNAL")
                .then(|| refuse(write, task, "TaskDefinition can not be blank."))
        },
    },
    Rule {
        id: "ecs-code-deploy-needs-balancer",
        types: &[ECS_SERVICE],
        when: When::Create,
        says: "A service that CodeDeploy deploys needs a load balancer.",
        source: CREATE_SERVICE,
        check: |write| {
            let message = "When specifying the CODE_DEPLOY deployment controller type, the service requires an \
                           Application Load Balancer or Network Load Balancer.";
            (write.get("DeploymentController/Type").is("CODE_DEPLOY") && write.get("LoadBalancers").is_blank())
                .then(|| refuse(write, write.get("LoadBalancers"), message))
        },
    },
    Rule {
        id: "ecs-code-deploy-update",
        types: &[ECS_SERVICE],
        when: When::Update,
        says: "Only CodeDeploy can change the task, network, platform or load balancers of a service that it deploys.",
        source: "https://github.com/aws/aws-cdk/issues/7040",
        check: code_deploy_update,
    },
    Rule {
        id: "ecs-circuit-breaker-controller",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "Only a service that ECS itself deploys can have a circuit breaker.",
        source: "https://docs.aws.amazon.com/AmazonECS/latest/APIReference/API_DeploymentCircuitBreaker.html",
        check: |write| {
            let breaker = write.get("DeploymentConfiguration/DeploymentCircuitBreaker/Enable");
            let message = "Deployment circuit breaker feature is only supported with ECS deployment controller.";
            (breaker.flag()? && write.get("DeploymentController/Type").text()? != "ECS")
                .then(|| refuse(write, breaker, message))
        },
    },
    Rule {
        id: "ecs-exec-needs-task-role",
        types: &[ECS_SERVICE],
        when: When::Write,
        says: "EnableExecuteCommand needs a task definition with a TaskRoleArn.",
        source: "https://github.com/aws/aws-toolkit-jetbrains/issues/3649",
        check: |write| {
            let (exec, verb) =
                (write.get("EnableExecuteCommand"), if write.before.is_some() { "updated" } else { "created" });
            let message = format!(
                "The service couldn't be {verb} because a valid taskRoleArn is not being used. Specify a valid task \
                 role in your task definition and try again."
            );
            (exec.flag()?
                && write.account.follow(TASK_DEFINITION, write.get("TaskDefinition"))?.get("TaskRoleArn").is_blank())
            .then(|| refuse(write, exec, message))
        },
    },
];

fn launch_type_settings(write: &Write) -> Option<Failure> {
    let is_filled = |path| write.get(path).is_filled();
    let (path, message) =
        match if is_on_fargate(write.resource) { "FARGATE" } else { write.get("LaunchType").text()? } {
            "FARGATE" if is_filled("PlacementConstraints") => {
                ("PlacementConstraints", "Placement constraints are not supported with FARGATE launch type.")
            }
            "FARGATE" if is_filled("PlacementStrategies") => {
                ("PlacementStrategies", "Placement strategies are not supported with FARGATE launch type.")
            }
            "FARGATE" if write.get("SchedulingStrategy").is("DAEMON") => {
                ("SchedulingStrategy", "The daemon scheduling strategy is not supported with FARGATE launch type.")
            }
            "FARGATE"
                if is_filled("LoadBalancers/0/LoadBalancerName")
                    && write.get("LoadBalancers/0/TargetGroupArn").is_blank() =>
            {
                ("LoadBalancers/0/LoadBalancerName", "Classic Load Balancers are not supported with Fargate.")
            }
            "EC2" if is_filled("PlatformVersion") => {
                ("PlatformVersion", "The platform version must be null when specifying an EC2 launch type.")
            }
            _ => return None,
        };
    Some(refuse(write, write.get(path), message))
}

fn daemon(write: &Write) -> Option<Failure> {
    write.get("SchedulingStrategy").is("DAEMON").then_some(())?;
    let (path, setting) = if write.get("DesiredCount").is_filled() {
        ("DesiredCount", "a desired count for services. Remove the desired count value and try again")
    } else if write.get("PlacementStrategies").is_filled() {
        ("PlacementStrategies", "placement strategies")
    } else if write.get("DeploymentConfiguration/MaximumPercent").number()? > 100.0 {
        (
            "DeploymentConfiguration/MaximumPercent",
            "values above 100 for maximumPercent on a deployment configuration. Change the maximumPercent value to \
             100, and try again",
        )
    } else {
        return None;
    };
    Some(refuse(write, write.get(path), format!("The daemon scheduling strategy does not support {setting}")))
}

fn percentages(write: &Write) -> Option<Failure> {
    let given = write.get("DeploymentConfiguration");
    let message = match (given.get("MinimumHealthyPercent").number(), given.get("MaximumPercent").number()) {
        (Some(least), _) if least > 100.0 => "minimumHealthyPercent must be at most 100",
        (_, Some(..100.0)) => "maximumPercent must be at least 100",
        (Some(100.0), Some(100.0)) => {
            "Both maximumPercent and minimumHealthyPercent cannot be 100 as this will block deployments."
        }
        (_, Some(100.0)) if write.get("AvailabilityZoneRebalancing").is("ENABLED") => {
            "Availability Zone Rebalancing does not support maximumPercent <= 100 % as deployment configuration."
        }
        _ => return None,
    };
    Some(refuse(write, given, message))
}

fn code_deploy_update(write: &Write) -> Option<Failure> {
    let before = write.updated_from()?;
    [before, write.resource].iter().all(|it| it.get("DeploymentController/Type").is("CODE_DEPLOY")).then_some(())?;
    let settings = [
        ("TaskDefinition", "task definition"),
        ("NetworkConfiguration", "network parameters"),
        ("PlatformVersion", "platform version"),
        ("LoadBalancers", "load balancers"),
    ];
    let (name, setting) = settings.into_iter().find(|(name, _)| {
        before.get(name).value().zip(write.get(name).value()).is_some_and(|(then, now)| !values::same(then, now))
    })?;
    let message = format!(
        "Unable to update {setting} on services with a CODE_DEPLOY deployment controller. Use AWS CodeDeploy to \
         trigger a new deployment."
    );
    Some(refuse(write, write.get(name), message))
}
