# profile.go explains each setting.

type "postgresql_(database|role)" { id = self.name }
type "postgresql_(schema|extension)" {
  id    = self.name
  names = ["database"]
}
type "postgresql_function" { id = null }
type "postgresql_grant_role" { id = "${self.role}_${self.grant_role}" }
type "postgresql_(grant|default_privileges)" {
  id    = self.role
  names = ["database", "schema", "object_type", "objects", "columns", "owner"]
  parts = ["privileges"]
}
