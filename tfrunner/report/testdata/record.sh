#!/bin/sh
# Records shop.json: the plan that takes the module in shop from its first release to its second.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp -R shop/. "$work"
export CHECKPOINT_DISABLE=1
terraform -chdir="$work" init
terraform -chdir="$work" apply -auto-approve -var release=1 -var password=first-hunter2
terraform -chdir="$work" plan -out=tfplan -var release=2 -var password=second-hunter2
terraform -chdir="$work" show -json tfplan >shop.json
