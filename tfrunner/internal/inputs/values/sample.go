package values

import (
	"regexp"
	"strconv"
	"strings"
)

// samples gives a likely value for names that tell what a string holds. The first that fits is taken.
// In a value, # stands for a number from 1 and ~ for a letter from a.
var samples = []struct {
	name  *regexp.Regexp
	value string
}{
	{words(`ipv6_\w*cidr(_block)?|cidr_ipv6`), "2001:db8:0:#::/64"},
	{words(`cidr(_block|_range|_ipv4)?|address_prefix(e)?|address_space|source_range`), "10.0.#.0/24"},
	{words(`kms_\w*(key|arn|id)`), "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-44cd-86ef-00000000000#"},
	{words(`role(_\w*)?_arn`), "arn:aws:iam::123456789012:role/example-#"},
	{words(`policy_arn|permissions_boundary(_arn)?`), "arn:aws:iam::123456789012:policy/example-#"},
	{words(`arn`), "arn:aws:sns:us-east-1:123456789012:example-#"},
	{words(`policy(_document)?|json`), `{"Version":"2012-10-17","Statement":[{"Sid":"S#","Effect":"Deny","Action":"*","Resource":"*"}]}`},
	{words(`availability_zone|az`), "us-east-1~"},
	{words(`region(_name)?`), "us-east-1"},
	{words(`partition`), "aws"},
	{words(`account(_id)?|owner`), "12345678901#"},
	{words(`ip|ip_address(e)?`), "192.0.2.#"},
	{words(`url|uri|endpoint`), "https://example-#.invalid"},
	{words(`email`), "user#@example.invalid"},
	{words(`domain(_name)?|hostname|fqdn`), "site#.example.invalid"},
	{words(`port`), "808#"},
	{words(`password|secret|token`), "Example-Passw0rd-#"},
}

// forms gives a value for each way in which a function parses a string.
var forms = map[string]string{
	"network": "10.#.0.0/16", "json": "{}", "number": "#", "base64": "ZXhhbXBsZQ==", "timestamp": "2030-01-01T00:00:00Z",
}

// words matches a name that ends in one of some words, or their plural.
func words(pattern string) *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + pattern + `)s?$`) }

// sample returns the nth likely string for something that has the given form and names, or "" if they tell nothing.
func sample(form string, names []string, n int) string {
	value := forms[form]
	for _, name := range names {
		for _, s := range samples {
			if value == "" && s.name.MatchString(name) {
				value = s.value
			}
		}
	}
	return strings.NewReplacer("#", strconv.Itoa(n+1), "~", string(rune('a'+n%26))).Replace(value)
}

// madeUp returns the nth string for a name. It holds the name, so that a message which quotes it tells whose it is.
func madeUp(name string, n int) string {
	const longest = 24
	parts := strings.Split(strings.ToLower(name), "_")
	for len(parts) > 1 && len(strings.Join(parts, "-")) > longest {
		parts = parts[1:]
	}
	name = "my-" + strings.Join(parts, "-")
	if n == 0 {
		return name
	}
	return name + "-" + strconv.Itoa(n+1)
}

var quotedWord = regexp.MustCompile("[`\"']([\\w.:/-]+)[`\"']")

// described returns the values that a variable's description lists, as in: Valid values are `a` and `b`.
func described(description string) (all []string) {
	start := regexp.MustCompile(`(?i)valid|possible|allowed|one of|either`).FindStringIndex(description)
	if start == nil {
		return nil
	}
	for _, match := range quotedWord.FindAllStringSubmatch(description[start[1]:], 8) {
		all = append(all, match[1])
	}
	return all
}
