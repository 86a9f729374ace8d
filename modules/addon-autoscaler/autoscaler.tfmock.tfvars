# tfrunner reads this file only when something is mocked.
cluster_name  = "mocked"
region_name   = "cn-north-4"
addon_version = "1.32.5"
