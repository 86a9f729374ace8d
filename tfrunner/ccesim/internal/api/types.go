// Package api holds what the simulator and the stand-in provider agree on:
// the messages of the CCE and IAM calls, and their signature.
package api

// The statuses of an add-on that the simulator reaches by itself.
const (
	Installing    = "installing"
	Upgrading     = "upgrading"
	Deleting      = "deleting"
	Running       = "running"
	InstallFailed = "installFailed"
	UpgradeFailed = "upgradeFailed"
	DeleteFailed  = "deleteFailed"
)

// An Object is JSON whose shape only an add-on's template knows.
type Object = map[string]any

// A Header opens every CCE message.
type Header struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
}

// The headers in use. Templates carry the add-ons' header.
var (
	AddonHeader   = Header{"Addon", "v3"}
	ClusterHeader = Header{"Cluster", "v3"}
)

// A List answers a CCE listing. There is no paging.
type List[T any] struct {
	Header
	Items []T `json:"items"`
}

// Metadata identifies a CCE object.
type Metadata struct {
	UID         string            `json:"uid,omitempty"`
	Name        string            `json:"name,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Created     string            `json:"creationTimestamp,omitempty"`
	Updated     string            `json:"updateTimestamp,omitempty"`
}

// A Project is IAM's scope for the resources of one region.
type Project struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	DomainID string `json:"domain_id"`
}

// Projects answers IAM's listing.
type Projects struct {
	Projects []Project `json:"projects"`
	Links    struct {
		Next *string `json:"next"`
	} `json:"links"`
}

// OneProject answers a request for a project by id.
type OneProject struct {
	Project Project `json:"project"`
}

// A Cluster is a Kubernetes cluster.
type Cluster struct {
	Header
	Metadata Metadata    `json:"metadata"`
	Spec     ClusterSpec `json:"spec"`
	Status   struct {
		Phase     string     `json:"phase"`
		Endpoints []Endpoint `json:"endpoints"`
	} `json:"status"`
}

// A ClusterSpec is what a cluster was made with.
type ClusterSpec struct {
	Type        string   `json:"type"`
	Flavor      string   `json:"flavor"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	BillingMode int64    `json:"billingMode"`
	ServiceCIDR string   `json:"kubernetesSvcIpRange"`
	Masters     []Master `json:"masters"`
	HostNetwork struct {
		VPC           string `json:"vpc"`
		Subnet        string `json:"subnet"`
		SecurityGroup string `json:"SecurityGroup"`
	} `json:"hostNetwork"`
	ContainerNetwork struct {
		Mode string `json:"mode"`
		CIDR string `json:"cidr"`
	} `json:"containerNetwork"`
	ENINetwork struct {
		SubnetID   string `json:"eniSubnetId,omitempty"`
		SubnetCIDR string `json:"eniSubnetCIDR,omitempty"`
	} `json:"eniNetwork"` // sent even when empty: the real provider crashes without it
	Authentication struct {
		Mode string `json:"mode"`
	} `json:"authentication"`
	Extended struct {
		EnterpriseProjectID string `json:"enterpriseProjectId"`
	} `json:"extendParam"`
}

// A Master is a node of a cluster's control plane.
type Master struct {
	AvailabilityZone string `json:"availabilityZone" tfsdk:"availability_zone"`
}

// An Endpoint is an address of a cluster's Kubernetes API.
type Endpoint struct {
	URL  string `json:"url" tfsdk:"url"`
	Type string `json:"type" tfsdk:"type"`
}

// A Template describes an add-on that can be installed.
type Template struct {
	Header
	Metadata Metadata     `json:"metadata"`
	Spec     TemplateSpec `json:"spec"`
}

// A TemplateSpec lists a template's releases, for every version of a cluster.
type TemplateSpec struct {
	Type        string    `json:"type"`
	Labels      []string  `json:"labels"`
	Description string    `json:"description"`
	Versions    []Release `json:"versions"`
}

// A Release is one version of a template.
type Release struct {
	Version  string    `json:"version"`
	Input    Input     `json:"input"`
	Stable   bool      `json:"stable"`
	Supports []Support `json:"supportVersions"`
}

// Input holds a release's defaults. The parameters are "custom" and the flavors.
type Input struct {
	Basic      Object            `json:"basic"`
	Parameters map[string]Object `json:"parameters"`
}

// Support says, in regular expressions, which versions of a type of cluster a release fits.
type Support struct {
	ClusterType     string   `json:"clusterType"`
	ClusterVersions []string `json:"clusterVersion"`
}

// An Addon is an installed add-on, or the request to install or upgrade one.
type Addon struct {
	Header
	Metadata Metadata    `json:"metadata"`
	Spec     AddonSpec   `json:"spec"`
	Status   AddonStatus `json:"status,omitzero"`
}

// An AddonSpec is what was asked for, and a little of the template.
type AddonSpec struct {
	ClusterID      string   `json:"clusterID"`
	Template       string   `json:"addonTemplateName"`
	Version        string   `json:"version,omitempty"`
	Values         Values   `json:"values"`
	TemplateType   string   `json:"addonTemplateType,omitempty"`
	TemplateLabels []string `json:"addonTemplateLabels,omitempty"`
	Description    string   `json:"description,omitempty"`
}

// Values are an add-on's settings.
type Values struct {
	Basic  Object `json:"basic"`
	Custom Object `json:"custom,omitempty"`
	Flavor Object `json:"flavor,omitempty"`
}

// An AddonStatus tells how an add-on is doing.
type AddonStatus struct {
	Status         string   `json:"status"`
	Reason         string   `json:"Reason"`
	Message        string   `json:"message"`
	TargetVersions []string `json:"targetVersions"`
	Current        Release  `json:"currentVersion"`
}

// The annotations that tell a request to install from one to upgrade.
const (
	InstallAnnotation = "addon.install/type" // has the value "install"
	UpgradeAnnotation = "addon.upgrade/type" // has the value "upgrade"
)
