output "id" {
  description = "The id of the installed add-on."
  value       = huaweicloud_cce_addon.this.id
}

output "status" {
  description = "The add-on's status: running, once all its pods are ready."
  value       = huaweicloud_cce_addon.this.status
}

output "version" {
  description = "The installed version."
  value       = huaweicloud_cce_addon.this.version
}

output "cluster_id" {
  description = "The id of the cluster, given or looked up."
  value       = huaweicloud_cce_addon.this.cluster_id
}

output "project_id" {
  description = "The id of the project, given or looked up."
  value       = local.project_id
}
