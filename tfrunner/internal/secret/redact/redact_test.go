package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

func masker(secrets ...string) *redact.Masker {
	var m redact.Masker
	for _, secret := range secrets {
		m.Add(secret)
	}
	return &m
}

func TestMask(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name       string
		secrets    []string
		text, want string // # stands for the mark
	}{
		{"no secrets", nil, "plain", "plain"},
		{"blank secrets", []string{"", " \n"}, `a " " b`, `a " " b`},
		{"inside a word", []string{"hunter2"}, "xhunter2y hunter2", "x#y #"},
		{"one within another", []string{"hunter2", "my-hunter2-key"}, "my-hunter2-key!", "#!"},
		{"overlapping", []string{"abcdefg", "efghijk"}, "<abcdefghijk>", "<#>"},
		{"a near miss", []string{"hunter2"}, "hunter3 hunter", "hunter3 hunter"},
		{"a digit", []string{"1"}, `a.b[1] at main.tf:1 has 10.0.0.1, not "1" or "11"`, `a.b[1] at main.tf:1 has 10.0.0.1, not "#" or "11"`},
		{"a digit alone", []string{"1"}, "1", "#"},
		{"a keyword", []string{"true"}, `it is true, not "true"`, `it is true, not "#"`},
		{"a short word", []string{"admin"}, "administrator admin, db-admin sysadmin", "administrator #, db-# sysadmin"},
		{"a short number", []string{"443"}, "8443 4430 :443", "8443 4430 :#"},
		{"short after an escape", []string{"4711"}, `pin\n4711 pin%3D4711`, `pin\n# pin%3D#`},
		{"other scripts", []string{"密码"}, "我的密码是", "我的#是"},
		{"wrapped", []string{"open sesame now"}, "say  open\n    sesame now\t\tplease", "say  #\t\tplease"},
		{"other line endings", []string{"ab\ncd\nef\n"}, "<ab\r\ncd\r\nef>", "<#>"},
		{"one line of many", []string{"{\n  MIIEvQIBADANBg\n}"}, "{ got MIIEvQIBADANBg }", "{ got # }"},
		{"a template in HCL", []string{"pa${ss}word"}, `x = "pa$${ss}word"`, `x = "#"`},
		{"a part of the mark", []string{"sensitive", "hunter2"}, "hunter2 " + redact.Mark, "# #"},
	}
	for _, tt := range tests {
		m := masker(tt.secrets...)
		want := strings.ReplaceAll(tt.want, "#", redact.Mark)
		assert.Equal(t, want, m.Mask(tt.text), tt.name)
		assert.Equal(t, want, m.Mask(want), "%s, masked again", tt.name)
	}
}

func TestMaskFindsEncodedSecrets(t *testing.T) {
	t.Parallel()
	const secret = "p\"a\\s<s>& wö/rd\n\x01?"
	m := masker(secret)
	inJSON, _ := json.Marshal(secret)
	for text, want := range map[string]string{
		strconv.Quote(secret):                             `"#"`,
		strconv.QuoteToASCII(secret):                      `"#"`,
		string(inJSON):                                    `"#"`,
		strconv.Quote(string(inJSON)):                     `"\"#\""`,
		"?key=" + url.QueryEscape(secret):                 "?key=#",
		"/" + url.PathEscape(secret):                      "/#",
		base64.StdEncoding.EncodeToString([]byte(secret)): "#",
	} {
		assert.Equal(t, strings.ReplaceAll(want, "#", redact.Mark), m.Mask(text))
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		assert.Regexp(t, `^.{4,8}\(sensitive\).{0,4}$`, m.Mask(base64.StdEncoding.EncodeToString([]byte(user+secret))))
	}
}

func TestMaskerIsSafeForConcurrentUse(t *testing.T) {
	t.Parallel()
	var m redact.Masker
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 200 {
				secret := fmt.Sprintf("secret-%d-%03d", worker, i)
				m.Add(secret)
				assert.Equal(t, "<"+redact.Mark+">", m.Mask("<"+secret+">"))
			}
		})
	}
	group.Wait()
}

func TestMaskRepetitiveText(t *testing.T) {
	t.Parallel()
	run := strings.Repeat("a", 50_000)
	assert.Equal(t, run+run, masker(run+"b").Mask(run+run))
	assert.Equal(t, redact.Mark, masker(run).Mask(run+run))
}

func BenchmarkMask(b *testing.B) {
	text := strings.Repeat("module.app.aws_instance.web[3]: Creation complete [id=secret-0000007] secret-x\n", 10_000)
	for _, count := range []int{10, 1000, 100_000} {
		var m redact.Masker
		for i := range count {
			m.Add(fmt.Sprintf("secret-%07d", i))
		}
		b.Run(fmt.Sprint(count, " secrets"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.Mask(text)
			}
		})
	}
}

func TestPartsOfAStructuredSecret(t *testing.T) {
	for name, secret := range map[string]string{
		"JSON":              `{"login": {"keys": ["s3cr\u0033t"], "tls": true}}`,
		"JSON within JSON":  `{"login": "{\"keys\": \"s3cr3t\"}"}`,
		"YAML":              "login:\r\n  - keys: s3cr3t\r\n    tls: true\r\n",
		"yamlencode's YAML": "\"login\":\n- \"keys\": \"s3cr3t\"\n",
		"a YAML list":       "\"login\":\n- \"s3cr3t\"\n",
		"YAML documents":    "tls: true\n---\nkeys: s3cr3t\n",
		"JSON lines":        "{\"tls\":true}\n{\"keys\":\"s3cr3t\"}",
		"an env file":       "keys=\"s3cr3t\"\ntls=true\n",
		"connection string": "login=x;keys=s3cr3t;tls=true",
		"a URL":             "postgres://login:s3cr%33t@host/keys",
		"base64 of JSON":    "eyJrZXlzIjoiczNjcjN0In0=",
	} {
		var m redact.Masker
		m.Add(secret)
		assert.Equal(t, `login keys "true" (sensitive)`, m.Mask(`login keys "true" s3cr3t`), name)
	}
}
