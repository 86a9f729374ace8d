package bench

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/bigplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// manyRules returns a rule file in which one rule in five is about a type that a bigplan has.
// Of those, a few are about every resource.
func manyRules(n int) []byte {
	types := []string{"aws_subnet", "aws_security_group", "aws_iam_role", "aws_instance", "aws_route53_record", "aws_s3_bucket"}
	checks := []string{
		`deny = ["forget", "import"]`,
		`condition = self.encrypted && self.tags.env != "test-%d"`,
		`condition = alltrue([for r in self.ingress : r.port != %d + 1000 && !contains(r.cidr_blocks, "0.0.0.0/0")])`,
		`needed_by = "aws_security_group.*"`,
		`condition = startswith(self.name, "shop-") && self.size != "%d"`,
	}
	var text strings.Builder
	for i := range n {
		pattern, check := fmt.Sprintf("aws_absent_%d.*", i), checks[i/5%len(checks)]
		switch {
		case i%5 != 0:
		case strings.HasPrefix(check, "needed_by"):
			pattern = "aws_subnet.r0"
		case i%55 == 0:
			pattern = "*"
		default:
			pattern = types[i/5%len(types)] + ".*"
		}
		fmt.Fprintf(&text, "rule \"r%d\" {\n resources = [%q]\n except = [\"module.preview\"]\n optional = true\n %s\n}\n",
			i, pattern, strings.ReplaceAll(check, "%d", fmt.Sprint(i)))
	}
	return []byte(text.String())
}

// BenchmarkRules loads 500 rules, and then parses and gates 200 plans of 240 resources each, on one core.
func BenchmarkRules(b *testing.B) {
	text, data := manyRules(500), bigplan.Shape{Modules: 10, Blocks: 12, Instances: 2}.JSON()
	for b.Loop() {
		set, err := rules.Parse("rules.hcl", text)
		require.NoError(b, err)
		gate := rules.NewGate(set)
		for i := range 200 {
			plan, err := tfplan.Parse(bytes.ReplaceAll(data, []byte("shop-"), fmt.Appendf(nil, "shop-%d-", i))) // no two objects share a name
			require.NoError(b, err)
			require.NotEmpty(b, gate.Results(plan))
		}
	}
}
