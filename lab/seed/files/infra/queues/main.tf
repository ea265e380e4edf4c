# Stands in for the shop's message queues. The built-in terraform_data needs no provider and no cloud.
terraform {
  backend "local" {
    path = "$STATE_PATH"
  }
}

variable "queues" {
  type = map(object({ retention_days = number }))
}

resource "terraform_data" "queue" {
  for_each = var.queues
  input    = each.value
}
