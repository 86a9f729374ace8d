package tfplan

import "github.com/go-json-experiment/json/jsontext"

// The wire types hold the parts of Terraform's JSON that this package reads.

// wireFile is a plan or a state.
type wireFile struct {
	FormatVersion    string `json:"format_version"`
	TerraformVersion string `json:"terraform_version"`

	Variables map[string]struct {
		Value span `json:"value"`
	} `json:"variables"`
	PlannedValues   skipped               `json:"planned_values"`
	ResourceChanges []*wireResourceChange `json:"resource_changes"`
	ResourceDrift   []*wireResourceChange `json:"resource_drift"`
	DeferredChanges []struct {
		ResourceChange wireResourceChange `json:"resource_change"`
	} `json:"deferred_changes"`
	OutputChanges map[string]wireChange `json:"output_changes"`
	PriorState    struct {
		Values wireValues `json:"values"`
	} `json:"prior_state"`
	Configuration     skipped          `json:"configuration"`
	Checks            []wireChecks     `json:"checks"`
	ActionInvocations []wireInvocation `json:"action_invocations"`
	Complete          *bool            `json:"complete"`
	Applyable         *bool            `json:"applyable"`
	Errored           bool             `json:"errored"`

	Values wireValues `json:"values"` // of a state

	// Members that give away another of Terraform's files.
	Level     skipped `json:"@level"`
	Lineage   skipped `json:"lineage"`
	Encrypted skipped `json:"encrypted_data"`
	Valid     skipped `json:"valid"`
	Schemas   skipped `json:"provider_schemas"`
}

// skipped is a span that is never walked as a Value, so it may nest deeper than one.
type skipped struct{ at span }

// UnmarshalJSONFrom records where the next value lies.
func (s *skipped) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	s.at, _, err = readSpan(dec)
	return err
}

func (s skipped) present() bool { return s.at != span{} }

type wireValues struct {
	Outputs    map[string]wireOutput `json:"outputs"`
	RootModule wireModule            `json:"root_module"`
}

type wireOutput struct {
	Value     span `json:"value"`
	Sensitive span `json:"sensitive"`
}

type wireModule struct {
	Resources    []*wireResource `json:"resources"`
	ChildModules []wireModule    `json:"child_modules"`
}

type wireResource struct {
	Address   string `json:"address"`
	Provider  string `json:"provider_name"`
	Deposed   string `json:"deposed_key"`
	Values    span   `json:"values"`
	Sensitive span   `json:"sensitive_values"`
}

// wireChecks is the result for a block, with those for its instances.
type wireChecks struct {
	wireCheck
	Instances []wireCheck `json:"instances"`
}

type wireCheck struct {
	Address struct {
		Kind    string `json:"kind"`
		Display string `json:"to_display"`
	} `json:"address"`
	Status   string `json:"status"`
	Problems []struct {
		Message string `json:"message"`
	} `json:"problems"`
}

// wireConfig is a module in a plan's configuration.
type wireConfig struct {
	Variables map[string]struct {
		Default   span `json:"default"`
		Sensitive span `json:"sensitive"`
	} `json:"variables"`
	Outputs map[string]struct {
		Sensitive bool `json:"sensitive"`
	} `json:"outputs"`
	Resources []struct {
		wireRepetition
		Address     string  `json:"address"`
		Expressions skipped `json:"expressions"`
	} `json:"resources"`
	Actions []struct {
		Address string `json:"address"`
	} `json:"actions"`
	ModuleCalls map[string]struct {
		wireRepetition
		Expressions map[string]struct {
			Constant span `json:"constant_value"`
		} `json:"expressions"`
		Module *wireConfig `json:"module"`
	} `json:"module_calls"`
}

type wireRepetition struct {
	Count   skipped `json:"count_expression"`
	ForEach skipped `json:"for_each_expression"`
}

func (r wireRepetition) repeats() bool { return r.Count.present() || r.ForEach.present() }
