module "server" {
  source = "../../v2"
  size   = "large"
}
