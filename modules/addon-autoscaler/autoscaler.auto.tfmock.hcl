# Runs the module with no account, as if on one v1.32 cluster. tfrunner reads this file whenever anything is mocked.

mock_data "huaweicloud_cce_clusters" {
  defaults = {
    ids      = ["11111111-1111-1111-1111-111111111111"]
    clusters = [{ id = "11111111-1111-1111-1111-111111111111", cluster_version = "v1.32" }]
  }
}

mock_data "huaweicloud_identity_projects" {
  defaults = {
    projects = [{ id = "22222222222222222222222222222222" }]
  }
}

# The template has the settings that the module has variables for, and a few more. Add any other that you set.
mock_data "huaweicloud_cce_addon_template" {
  defaults = {
    support_version = [{ virtual_machine = ["v1.32.*"], bare_metal = [] }]
    spec            = <<-JSON
      {
        "basic": { "cluster_version": "v1.32", "platform": "linux-amd64" },
        "parameters": {
          "custom": {
            "cluster_id": "",
            "tenant_id": "",
            "coresTotal": 32000,
            "expander": "priority,least-waste",
            "logLevel": 4,
            "maxNodesTotal": 1000,
            "memoryTotal": 128000,
            "scaleDownDelayAfterAdd": 10,
            "scaleDownDelayAfterDelete": 10,
            "scaleDownDelayAfterFailure": 3,
            "scaleDownEnabled": false,
            "scaleDownUnneededTime": 10,
            "scaleDownUtilizationThreshold": 0.5,
            "scaleUpCpuUtilizationThreshold": 1,
            "scaleUpMemUtilizationThreshold": 1,
            "scanInterval": "10s",
            "tolerations": []
          },
          "flavor1": { "name": "Single", "replicas": 1 },
          "flavor2": { "name": "HA", "replicas": 2 }
        }
      }
    JSON
  }
}

mock_resource "huaweicloud_cce_addon" {
  defaults = { status = "running" }
}
