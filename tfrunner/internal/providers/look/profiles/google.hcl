# profile.go explains each setting.

type "google_.*_iam_(policy|binding|member)" { parents = { (replace(type, "/_iam_[a-z]+$/", "")) = self.name } }
type "google_(project|folder|organization)_iam_policy|google_compute_project_(metadata|default_network_tier)|google_project_default_service_accounts" {
  takes_over = true
  id         = null
}
type "google_.*_iam_(binding|member)" {
  id    = self.role
  names = ["*", "project", "condition"]
  parts = ["members"]
}
type "google_compute_project_metadata_item" {
  id    = self.key
  names = ["project"]
}
type "google_container_cluster" { serves = ["endpoint"] }
type "google_sql_database_instance" { serves = ["public_ip_address", "private_ip_address", "connection_name"] }
