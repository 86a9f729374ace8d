module "server" {
  source = "../../v2"
  name   = "large"
  size   = "large"
}
