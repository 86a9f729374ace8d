module "server" {
  source = "../../v2"
}
