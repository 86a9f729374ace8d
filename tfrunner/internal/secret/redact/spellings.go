package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// minPart is the length from which a line of a secret, its base64 or its other case says enough to be hidden by itself.
const minPart = 8

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// spellings returns the forms in which a secret may turn up, itself included.
func spellings(secret string) []string {
	forms := []string{secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret), strings.ReplaceAll(secret, "'", "''")}
	for _, once := range quotings(secret) {
		if once != secret {
			forms = append(forms, once)
			forms = append(forms, quotings(once)...) // as when an error quotes a JSON body
		}
	}
	if len(secret) >= minPart {
		forms = append(forms, base64Forms([]byte(secret))...)
		forms = append(forms, strings.ToLower(secret), strings.ToUpper(secret)) // as many APIs store a name
	}
	for line := range strings.Lines(secret) { // logs are often masked a line at a time
		if line = strings.TrimSpace(line); len(line) >= minPart {
			forms = append(forms, line)
		}
	}
	return distinct(forms)
}

// quotings returns what Go, JSON and HCL put between the quotes of a string.
func quotings(text string) []string {
	plainJSON, _ := jsontext.AppendQuote(nil, text) // both replace invalid UTF-8
	htmlSafeJSON, _ := json.Marshal(text)
	forms := []string{
		strconv.Quote(text), strconv.QuoteToASCII(text),
		string(plainJSON), string(htmlSafeJSON), templateEscaper.Replace(string(plainJSON)),
	}
	for i, form := range forms {
		forms[i] = form[1 : len(form)-1]
	}
	return distinct(forms)
}

// base64Forms returns the encoding of secret, and the part of any longer encoding, such as
// that of "user:secret", which depends on the secret alone. That differs with its alignment.
func base64Forms(secret []byte) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		forms = append(forms, encoding.EncodeToString(secret))
		for skip := range 3 {
			aligned := secret[skip:]
			forms = append(forms, encoding.EncodeToString(aligned[:len(aligned)/3*3]))
		}
	}
	return forms
}

func distinct(forms []string) []string {
	slices.Sort(forms)
	return slices.Compact(forms)
}
