rule "everything has an owner" {
  resources     = ["*"]
  condition     = !can(self.tags) || can(self.tags.owner) || can(self.tags_all.owner)
  error_message = "Add an owner tag."
}

rule "SSH is closed" {
  resources = ["aws_security_group.*"]
  optional  = true
  condition = alltrue([for r in self.ingress : r.protocol != "-1" && (r.from_port > 22 || r.to_port < 22)])
}
