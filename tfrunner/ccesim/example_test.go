package ccesim_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func Example() {
	cloud := ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.32"})
	defer cloud.Close()

	ctx := context.Background()
	r, err := tfrunner.Sandbox(ctx, tfrunner.Config{
		FS:        modules.AddonAutoscaler,
		Providers: cloud.Providers(),
		Vars: []tfvars.Source{tfvars.Values{
			"cluster_name": "prod", "region_name": "cn-north-4", "addon_version": "1.32.5", "max_nodes": 50,
		}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	_, err = r.Deploy(ctx)
	for _, addon := range cloud.Addons() {
		fmt.Println(addon.Version, addon.Status, addon.Custom["maxNodesTotal"])
	}
	fmt.Println("errors:", err, r.Close())
	fmt.Println("left:", len(cloud.Addons()))
	// Output:
	// 1.32.5 running 50
	// errors: <nil> <nil>
	// left: 0
}

func ExampleCloud_PutAddon() {
	cloud := ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.33"})
	defer cloud.Close()

	// Someone installs the autoscaler in the console.
	addon, err := cloud.PutAddon(ccesim.Addon{ClusterID: cloud.Clusters()[0].ID})
	fmt.Println(addon.Version, addon.Status, err)

	addon.Version = "1.32.5"
	_, err = cloud.PutAddon(addon)
	fmt.Println(err)
	// Output:
	// 1.33.54 running <nil>
	// version "1.32.5" does not fit a v1.33 cluster, which takes 1.33.5, 1.33.31, 1.33.32, 1.33.54 (HTTP 400, CCE.03400001)
}

func ExampleCloud_RealProvider() {
	cloud := ccesim.Start(ccesim.Cluster{Name: "prod"})
	defer cloud.Close()

	block, env := cloud.RealProvider()
	root := fstest.MapFS{
		"provider.tf": {Data: []byte(block)},
		"main.tf": {Data: []byte(`
			terraform {
			  required_providers {
			    huaweicloud = { source = "huaweicloud/huaweicloud" }
			  }
			}
			data "huaweicloud_cce_clusters" "all" {}
			output "ids" { value = data.huaweicloud_cce_clusters.all.ids }`)},
	}
	r, err := tfrunner.Sandbox(context.Background(), tfrunner.Config{FS: root, Env: env})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer r.Close()
	fmt.Println(r.Deploy(context.Background())) // downloads the provider
}
