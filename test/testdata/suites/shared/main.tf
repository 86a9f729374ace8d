output "motto" { value = trimspace(file("${path.module}/motto.txt")) }
