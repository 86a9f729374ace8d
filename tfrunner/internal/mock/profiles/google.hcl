sources = ["hashicorp/google", "hashicorp/google-beta"]

keep = ["zone", "default_labels", "deletion_policy", "add_terraform_attribution_label", "terraform_attribution_label_addition_strategy"]
from_env = {
  project = ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"]
  region  = ["GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"]
  zone    = ["GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"]
}
defaults = { project = "mock-project", region = "us-central1", zone = "us-central1-a" }

set = { access_token = "mock" }

offline = ["google_iam_policy"]

values = { compute = "https://www.googleapis.com/compute/v1" }

exact = [
  ["google_project\\.project_id", "{project}"],
  ["google_project\\.id", "projects/{project_id}"],
  ["google_project\\.number", "{account}"],
  ["google_storage_bucket\\.id", "{name}"],
  ["google_storage_bucket\\.url", "gs://{name}"],
  ["google_storage_bucket\\.self_link", "https://www.googleapis.com/storage/v1/b/{name}"],
  ["google_service_account\\.email", "{account_id}@{project}.iam.gserviceaccount.com"],
  ["google_service_account\\.member", "serviceAccount:{email}"],
  ["google_service_account\\.(id|name)", "projects/{project}/serviceAccounts/{email}"],
  ["google_compute_(network|firewall|route)\\.id", "projects/{project}/global/{@kinds}/{name}"],
  ["google_compute_global_address\\.id", "projects/{project}/global/addresses/{name}"],
  ["google_compute_(subnetwork|router|address)\\.id", "projects/{project}/regions/{region}/{@kinds}/{name}"],
  ["google_compute_(instance|disk)\\.id", "projects/{project}/zones/{zone}/{@kinds}/{name}"],
  ["google_compute_(network|firewall|route|global_address|subnetwork|router|address|instance|disk)\\.self_link", "{compute}/{id}"],
  ["google_container_cluster\\.id", "projects/{project}/locations/{location}/clusters/{name}"],
  ["google_pubsub_(topic|subscription)\\.id", "projects/{project}/{@kinds}/{name}"],
  ["google_kms_key_ring\\.id", "projects/{project}/locations/{location}/keyRings/{name}"],
  ["google_kms_crypto_key\\.id", "{key_ring}/cryptoKeys/{name}"],
  ["google_secret_manager_secret\\.id", "projects/{project}/secrets/{secret_id}"],
  ["google_bigquery_dataset\\.id", "projects/{project}/datasets/{dataset_id}"],
  ["google_sql_database_instance\\.id", "{name}"],
  ["google_sql_database_instance\\.connection_name", "{project}:{region}:{name}"],
  ["google_project_iam_custom_role\\.(id|name)", "projects/{project}/roles/{role_id}"],
]

forms = [
  ["^google_compute_zones\\.names", "{region}-{@letter}"],
  ["^google_compute_region_\\w+\\.id", "projects/{project}/regions/{region}/{@kinds}/{name}"],
  ["^google_compute_\\w+\\.id", "projects/{project}/global/{@kinds}/{name}"],
  ["^google_compute_\\w+\\.self_link", "{compute}/{id}"],
  ["^\\w+\\.id", "projects/{project}/locations/{location}/{@kinds}/{name}"],
  ["^\\w+\\.id", "projects/{project}/{@kinds}/{name|@token}"],
  ["^\\w+\\.location", "{region}"],
  ["[._]email(_address)?", "{@token}@{project}.iam.gserviceaccount.com"],
  ["\\.member", "serviceAccount:{@token}@{project}.iam.gserviceaccount.com"],
  ["\\.project_number", "{account}"],
  ["^google_compute_(global_)?address\\.address", "192.0.2.{@number}"],
]
