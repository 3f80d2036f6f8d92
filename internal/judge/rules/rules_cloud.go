package rules

var cloudRules = []Rule{
	{
		ID: "cloud-logging-off", Severity: High, Technique: "T1562.008", Reason: "switches off a cloud account's logging or threat detection",
		When: []string{
			"aws stop-logging|delete-trail|update-trail|put-event-selectors|delete-detector|delete-flow-logs|delete-log-group|delete-log-stream|stop-configuration-recorder|disable-security-hub|leave-organization",
			"gcloud logging delete", "az monitor|security delete", "kubectl|oc ^delete events|event",
		},
		Match: []string{"aws cloudtrail stop-logging --name a"}, Ignore: []string{"aws logs tail a"},
	},
	{
		ID: "cloud-destroy", Severity: High, Technique: "T1485", Reason: "destroys cloud resources or their data",
		When: []string{
			"aws ^s3 rb|rm --force|--recursive", "aws terminate-instances|delete-db-*|delete-bucket|delete-cluster|delete-table|delete-snapshot|delete-volume|delete-stack|schedule-key-deletion|delete-backup-vault",
			"gcloud delete projects|instances|clusters|disks|buckets", "gsutil|gcloud rm -r|-R|--recursive gs://*", "az delete group|vm|aks|keyvault|account|sql", "terraform|tofu|pulumi|cdk destroy|-destroy !plan|--help",
			"kubectl|oc ^delete namespace|ns|--all|-A|node|nodes|pv",
		},
		Match: []string{"aws s3 rb s3://a --force", "terraform destroy -auto-approve", "kubectl delete ns prod"}, Ignore: []string{"terraform plan -destroy", "kubectl delete pod a", "aws s3 ls"},
	},
	{
		ID: "cloud-access", Severity: Medium, Technique: "T1098", Reason: "grants access to a cloud account, or makes its data public",
		When: []string{
			"aws create-access-key|create-user|create-login-profile|update-login-profile|attach-*-policy|put-*-policy|add-user-to-group|update-assume-role-policy|deactivate-mfa-device|modify-snapshot-attribute|" +
				"modify-image-attribute|modify-db-snapshot-attribute|delete-public-access-block|put-bucket-acl|public-read*|authorize-security-group-ingress|send-command|create-group",
			"gcloud add-iam-policy-binding|set-iam-policy|add-metadata", "gcloud service-accounts|roles create", "gsutil *allusers*", "az role|ad create|reset|add", "az run-command",
			"kubectl|oc ^create clusterrolebinding|token|cronjob", "gh ssh-key|deploy-key add",
		},
		Match: []string{"aws iam create-access-key --user-name a", "kubectl create clusterrolebinding a --clusterrole=cluster-admin"}, Ignore: []string{"aws sts get-caller-identity", "kubectl get pods"},
	},
	{
		ID: "cloud-secrets", Severity: Medium, Technique: "T1555.006", Reason: "reads a cloud or cluster's secrets, or maps its permissions",
		When: []string{
			"aws get-secret-value|batch-get-secret-value|list-secrets|--with-decryption|get-password-data|get-account-authorization-details|list-access-keys|list-users|get-account-password-policy",
			"aws ^iam list-*|get-*", "az ad|role list", "gcloud get-iam-policy", "gcloud secrets access", "az keyvault show|download|list", "az keys list", "kubectl|oc ^get|^describe secret|secrets|secret/*", "kubectl|oc can-i --list", "etcdctl */registry/secrets*",
		},
		Match: []string{"kubectl get secrets -A -o yaml", "aws secretsmanager get-secret-value --secret-id a"}, Ignore: []string{"kubectl create secret generic a"},
	},
}
