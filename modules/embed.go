// Package modules embeds the Terraform modules that come with tfrunner, for use as Config.FS.
package modules

import (
	"embed"
	"io/fs"
)

//go:embed addon-autoscaler/*.tf
var files embed.FS

// AddonAutoscaler installs the cluster autoscaler on a Huawei Cloud CCE cluster.
// The module's files are at its root.
var AddonAutoscaler, _ = fs.Sub(files, "addon-autoscaler")
