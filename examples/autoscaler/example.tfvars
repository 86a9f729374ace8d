# For -real, name your own cluster and region, and a version that fits the cluster.
cluster_name  = "prod"
region_name   = "cn-north-4"
addon_version = "1.32.12"

flavor             = "flavor2"
scale_down_enabled = true
max_nodes          = 50
settings           = { logLevel = 2 }
