from_root_file = "root"
