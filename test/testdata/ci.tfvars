region_name        = "cn-north-4"
cluster_name       = "staging"
scale_down_enabled = true
max_nodes          = 20
