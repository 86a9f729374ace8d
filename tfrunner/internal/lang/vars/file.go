package vars

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// MockFiles is a source that has the module's *.tfmock.tfvars files read along with its *.auto.tfvars files.
type MockFiles struct{}

func (MockFiles) addTo(*resolver, int) {}

// readAutoFiles reads the files that Terraform loads without being told to.
func (r *resolver) readAutoFiles(dir string, mocked bool) {
	read := func(name string) {
		path := filepath.Join(dir, name)
		r.readFile(path, Origin{Layer: FromFile, File: r.moduleFile(path)})
	}
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			read(name)
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.lose(Problem{Summary: "Failed to read variables file", Detail: err.Error()})
	}
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); strings.HasSuffix(name, ".auto.tfvars") || mocked && strings.HasSuffix(name, ".tfmock.tfvars") {
			read(entry.Name())
		}
	}
}

func (f File) addTo(r *resolver, position int) {
	r.readFile(string(f), Origin{Layer: FromFile, File: string(f), Position: position})
}

func (r *resolver) readFile(path string, origin Origin) {
	data, err := source.ReadFile(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // the origin names the path
		}
		detail := err.Error()
		if errors.Is(err, fs.ErrNotExist) {
			detail += r.besideModule(path)
		}
		r.lose(Problem{Origin: origin, Summary: "Failed to read variables file", Detail: detail})
		return
	}

	var attrs hcl.Attributes
	file, diags := source.Parse(path, data)
	if !diags.HasErrors() {
		attrs, diags = file.Body.JustAttributes()
	}
	r.lose(r.problemsIn(causes(diags, path, data), origin, "")...)
	if len(diags)+len(attrs) == 0 && hasLoneCRs(data) {
		r.notice(Problem{Origin: origin, Summary: "File sets nothing",
			Detail: "its lines end in a lone CR, so Terraform reads it as one comment; save it with LF or CRLF"}, false)
	}

	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		s := setting{origin: origin}
		s.origin.Line = attrs[name].NameRange.Start.Line
		if r.declared[name] != nil {
			s.value, s.faults = attrs[name].Expr.Value(nil)
		}
		r.add(name, s, attrs[name].Expr.Range().SliceBytes(data))
	}
}

// besideModule returns a hint if a path that leads nowhere would lead to a file from the module's directory.
func (r *resolver) besideModule(path string) string {
	meant := filepath.Join(r.dir, path)
	if _, err := os.Stat(meant); err != nil {
		return ""
	}
	return fmt.Sprintf("; a relative path starts at the working directory, so did you mean %q?", meant)
}

// causes leaves, of the faults in a file, those that say what is really wrong with it.
func causes(diags hcl.Diagnostics, path string, data []byte) hcl.Diagnostics {
	switch {
	case !diags.HasErrors():
	case strings.HasSuffix(path, ".json") && len(diags) > 1: // the parser adds this to any syntax error
		return slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool { return d.Summary == "Root value must be object" })
	case !strings.HasSuffix(path, ".json") && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return fault(diags[0].Summary, "this looks like JSON, which Terraform reads only from a file whose name ends in .json, in lower case")
	case slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)):
		return fault(diags[0].Summary, "Terraform reads variables from HCL or JSON, not YAML")
	case hasLoneCRs(data):
		return fault(diags[0].Summary, "its lines end in a lone CR; save it with LF or CRLF")
	case diags[0].Subject != nil && bytes.ContainsAny(diags[0].Subject.SliceBytes(data), "“”") && diags[0].Summary == "Invalid character":
		diags[0].Detail = "this is a curly quote, as word processors write; use a straight one"
		return diags[:1]
	}
	return diags
}

func hasLoneCRs(data []byte) bool {
	text := bytes.TrimSpace(data)
	return bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n')
}
