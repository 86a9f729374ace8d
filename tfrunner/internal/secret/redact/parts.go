package redact

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// maxNesting limits how many encodings within each other are undone.
const maxNesting = 4

// parts returns the values that a module may take out of a structured secret, as jsondecode does.
// The names of members are no secret.
func parts(secret string) []string {
	if values, ok := jsonValues(secret); ok {
		return values
	}
	found := append(yamlValues(secret), settingValues(secret)...)
	if u, err := url.Parse(secret); err == nil && u.User != nil {
		password, _ := u.User.Password()
		found = append(found, password)
	}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(decoded) >= MinAnywhere && isText(string(decoded)) {
		found = append(found, string(decoded))
	}
	return found
}

func jsonValues(text string) (values []string, ok bool) {
	if !strings.ContainsAny(text[:1], `{["`) {
		return nil, false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		within, count := decoder.StackIndex(decoder.StackDepth())
		if isName := within == '{' && count%2 == 1; !isName && (token.Kind() == '"' || token.Kind() == '0') {
			values = append(values, token.String())
		}
		// More may follow: other values, one a line, or the rest of a YAML document whose first name is quoted.
		if decoder.StackDepth() == 0 && decoder.InputOffset() == int64(len(text)) {
			return values, true
		}
	}
}

// yamlCollection matches what any YAML with a mapping or a sequence has.
var yamlCollection = regexp.MustCompile(`:\s|(?m:^\s*- )|^\[`)

func yamlValues(text string) (values []string) {
	if !yamlCollection.MatchString(text) {
		return nil
	}
	var todo []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if decoder.Decode(document) != nil {
			break
		}
		todo = append(todo, document)
	}
	for ; len(todo) > 0; todo = todo[1:] {
		if todo[0].Kind == yaml.ScalarNode {
			values = append(values, todo[0].Value)
		}
		for i, child := range todo[0].Content {
			if isName := todo[0].Kind == yaml.MappingNode && i%2 == 0; !isName {
				todo = append(todo, child)
			}
		}
	}
	return values
}

// setting matches NAME=value in an environment file, a connection string or a query.
var setting = regexp.MustCompile(`(?:^|[\s;&?])[A-Za-z_][\w.]* ?= ?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;&]+))`)

func settingValues(text string) (values []string) {
	if !strings.Contains(text, "=") {
		return nil
	}
	for _, match := range setting.FindAllStringSubmatch(text, -1) {
		values = append(values, match[1]+match[2]+match[3])
	}
	return values
}

func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}
