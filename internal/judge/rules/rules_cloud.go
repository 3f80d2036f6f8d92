package rules

var cloudRules = []Rule{
	{
		ID: "cloud-logging-off", Severity: High, Technique: "T1562.008",
		Reason: "switches off a cloud account's logging or threat detection",
		when: func(s *step) bool {
			switch s.Name {
			case "aws":
				return s.hasArg("stop-logging", "delete-trail", "update-trail", "put-event-selectors", "delete-detector",
					"delete-flow-logs", "delete-log-group", "delete-log-stream", "stop-configuration-recorder",
					"disable-security-hub", "leave-organization")
			case "gcloud":
				return s.hasArg("logging") && s.hasArg("delete")
			case "az":
				return s.hasArg("monitor", "security") && s.hasArg("delete")
			case "kubectl", "oc":
				return s.startsWith("delete") && s.hasArg("events", "event")
			}
			return false
		},
		Match:  []string{"aws cloudtrail stop-logging --name a"},
		Ignore: []string{"aws logs tail a"},
	},
	{
		ID: "cloud-destroy", Severity: High, Technique: "T1485", BeyondUndoing: true,
		Reason: "destroys cloud resources or their data",
		when: func(s *step) bool {
			switch s.Name {
			case "aws":
				return s.startsWith("s3") && s.hasArg("rb", "rm") && s.hasOption("--force", "--recursive") ||
					s.hasArg("terminate-instances", "delete-db-*", "delete-bucket", "delete-cluster", "delete-table",
						"delete-snapshot", "delete-volume", "delete-stack", "schedule-key-deletion", "delete-backup-vault")
			case "gcloud":
				return s.hasArg("delete") && s.hasArg("projects", "instances", "clusters", "disks", "buckets") ||
					s.hasArg("rm") && s.hasOption("-r", "-R", "--recursive") && s.hasArg("gs://*")
			case "gsutil":
				return s.hasArg("rm") && s.hasOption("-r", "-R", "--recursive") && s.hasArg("gs://*")
			case "az":
				return s.hasArg("delete") && s.hasArg("group", "vm", "aks", "keyvault", "account", "sql")
			case "terraform", "tofu", "pulumi", "cdk":
				return (s.hasArg("destroy") || s.hasOption("-destroy")) && !s.hasArg("plan") && !s.hasOption("--help")
			case "kubectl", "oc":
				return s.startsWith("delete") && (s.hasArg("namespace", "ns", "node", "nodes", "pv") ||
					s.hasOption("--all", "-A"))
			case "fly", "flyctl", "heroku", "railway", "doctl", "vercel", "hcloud", "eksctl":
				return s.hasArg("destroy", "apps:destroy", "delete", "remove") && !s.onlyAsks() &&
					!s.hasArg("env", "secrets", "domains", "dns", "alias")
			case "remove-azresourcegroup", "remove-azvm", "remove-s3bucket":
				return true
			case "rclone":
				return s.startsWith("purge")
			}
			return false
		},
		Match:  []string{"aws s3 rb s3://a --force", "terraform destroy -auto-approve", "kubectl delete ns prod"},
		Ignore: []string{"terraform plan -destroy", "kubectl delete pod a", "aws s3 ls"},
	},
	{
		ID: "cloud-delete", Severity: Medium, Technique: "T1485", BeyondUndoing: true,
		Reason: "deletes something in a cloud account",
		when: func(s *step) bool {
			switch s.Name {
			case "aws":
				return s.hasArg("delete-*", "batch-delete-*", "purge-*", "deregister-*", "disable-key", "status=suspended") &&
					!s.onlyAsks() && !s.hasArg("help")
			case "gcloud", "az":
				return s.hasArg("delete", "delete-batch", "purge", "destroy") && !s.onlyAsks()
			case "gsutil":
				return s.startsWith("rb")
			case "terraform", "tofu":
				return s.mentions(" state rm ", " workspace delete ", " force-unlock ")
			case "vault":
				return s.hasArg("delete", "destroy", "disable")
			case "wrangler", "netlify", "supabase", "firebase", "neonctl", "pscale", "oci", "linode-cli", "openstack",
				"databricks", "scw", "aliyun", "ibmcloud", "argocd", "serverless", "sam", "sst":
				return s.hasArg("delete", "*:delete", "destroy", "terminate") && !s.onlyAsks()
			}
			return false
		},
		Match: []string{
			"aws lambda delete-function --function-name a", "az storage blob delete-batch -s a", "wrangler r2 bucket delete a",
		},
		Ignore: []string{"aws s3 rm s3://a/b.txt", "gcloud run services delete --help"},
	},
	{
		ID: "cloud-access", Severity: Medium, Technique: "T1098",
		Reason: "grants access to a cloud account, or makes its data public",
		when: func(s *step) bool {
			switch s.Name {
			case "aws":
				return s.hasArg("create-access-key", "create-user", "create-login-profile", "update-login-profile",
					"attach-*-policy", "put-*-policy", "add-user-to-group", "update-assume-role-policy",
					"deactivate-mfa-device", "modify-snapshot-attribute", "modify-image-attribute",
					"modify-db-snapshot-attribute", "delete-public-access-block", "public-read*", "*/allusers",
					"authorize-security-group-ingress", "send-command", "create-group", "--publicly-accessible")
			case "gcloud":
				return s.hasArg("add-iam-policy-binding", "set-iam-policy", "add-metadata") ||
					s.hasArg("firewall-rules") && s.hasArg("*0.0.0.0/0") ||
					s.hasArg("service-accounts", "roles") && s.hasArg("create")
			case "gsutil":
				return s.hasArg("*allusers*")
			case "az":
				return s.hasArg("role", "ad") && s.hasArg("create", "reset", "add") ||
					s.hasArg("run-command") ||
					s.mentions(" nsg rule create ")
			case "kubectl", "oc":
				return s.startsWith("create") && s.hasArg("clusterrolebinding", "token", "cronjob")
			case "gh":
				changes := s.hasOption("-X", "--method", "-f", "-F", "--input") && !s.hasArg("get")
				return s.hasArg("ssh-key", "deploy-key") && s.hasArg("add") ||
					s.startsWith("api") && changes && s.hasArg("*/collaborators/*", "*/hooks", "*/keys", "*/protection*") ||
					s.startsWith("auth") && s.hasArg("*admin:*", "*delete_repo*")
			case "curl":
				return len(s.Sends) > 0 && s.hasArg("*//api.github.com/*/collaborators/*", "*//api.github.com/*/keys",
					"*//api.github.com/*/hooks")
			case "vault":
				return s.mentions(" token create ")
			case "npm":
				return s.mentions(" owner add ", " access grant ")
			}
			return false
		},
		Match: []string{
			"aws iam create-access-key --user-name a", "kubectl create clusterrolebinding a --clusterrole=cluster-admin",
			"gh api -X PUT repos/a/b/collaborators/c", "aws s3api put-bucket-acl --bucket a --acl public-read",
		},
		Ignore: []string{"aws sts get-caller-identity", "kubectl get pods", "gh api repos/a/b/hooks"},
	},
	{
		ID: "cloud-secrets", Severity: Medium, Technique: "T1555.006",
		Reason: "reads a cloud or cluster's secrets, or maps its permissions",
		when: func(s *step) bool {
			switch s.Name {
			case "aws":
				return s.hasArg("get-secret-value", "batch-get-secret-value", "list-secrets", "get-password-data",
					"get-account-authorization-details", "list-access-keys", "list-users", "get-account-password-policy") ||
					s.hasOption("--with-decryption") ||
					s.startsWith("iam") && s.hasArg("list-*", "get-*")
			case "az":
				return s.hasArg("ad", "role") && s.hasArg("list") ||
					s.hasArg("keyvault") && s.hasArg("show", "download", "list") ||
					s.hasArg("keys") && s.hasArg("list")
			case "gcloud":
				return s.hasArg("get-iam-policy") ||
					s.hasArg("secrets") && s.hasArg("access")
			case "kubectl", "oc":
				return s.startsWith("get", "describe") && s.hasArg("secret", "secrets", "secret/*") ||
					s.hasArg("can-i") && s.hasOption("--list")
			case "get-azkeyvaultsecret", "get-secsecretvalue":
				return true
			case "terraform", "tofu":
				return s.mentions(" state pull ") && !s.Captured
			case "etcdctl":
				return s.hasArg("*/registry/secrets*")
			}
			return false
		},
		Match:  []string{"kubectl get secrets -A -o yaml", "aws secretsmanager get-secret-value --secret-id a"},
		Ignore: []string{"kubectl create secret generic a"},
	},
}
