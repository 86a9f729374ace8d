# profile.go explains each setting.

type "(random|tls|null|time|local|archive)_.*" { skip = true } # files have a guard of their own
type "kind_cluster" { serves = ["endpoint"] }
