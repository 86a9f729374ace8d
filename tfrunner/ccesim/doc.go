// Package ccesim simulates the Huawei Cloud calls that CCE add-ons need, so that a
// module can be tested with no account.
//
// [Start] runs the CCE and IAM APIs on a loopback port. [Cloud.Providers] is a stand-in for
// the huaweicloud provider that talks to them; it has the real schema of
//
//	resource "huaweicloud_cce_addon"
//	data "huaweicloud_cce_addon_template"
//	data "huaweicloud_cce_clusters"
//	data "huaweicloud_identity_projects"
//
// A test sees what exists with [Cloud.Addons], slows and breaks operations with [Cloud.Delay],
// [Cloud.Fail] and [Cloud.Refuse], and works behind Terraform's back with the Put and Delete methods.
//
// Only the API is simulated: no Kubernetes runs, and nothing scales.
package ccesim
