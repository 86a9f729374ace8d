module "shop" {
  source = "../.."
  name   = "example"
}
