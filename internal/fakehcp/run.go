package fakehcp

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// A run is a plan and its apply. Each is finished by the time that the request for it is answered.
type run struct {
	server     *Server
	id, dir    string
	status     string
	hasChanges bool
	json       string
	logs       map[string]string // of "plans" and "applies"
}

// unpack stores an uploaded configuration, with the workspace's state in place of its backend.
func (s *Server) unpack(slug io.Reader) {
	files := map[string]string{"zz_override.tf": fmt.Sprintf("terraform {\n backend \"local\" { path = %q }\n}", s.statePath())}
	unzipped, err := gzip.NewReader(slug)
	if s.check(err); err != nil {
		return
	}
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if header.Typeflag == tar.TypeReg && !strings.HasPrefix(header.Name, ".terraform/") {
			text, err := io.ReadAll(archive)
			s.check(err)
			files[header.Name] = string(text)
		}
	}
	s.uploaded = testenv.Files(s.t, files)
}

// startRun plans. The run's variables rank above the workspace's, and those above the module's files.
func (s *Server) startRun(request io.Reader) *run {
	var body struct {
		Data struct {
			Attributes struct {
				Destroy   bool `json:"is-destroy"`
				AutoApply bool `json:"auto-apply"`
				Variables []struct{ Key, Value string }
			}
		}
	}
	s.check(json.NewDecoder(request).Decode(&body))
	asked := body.Data.Attributes
	var variables strings.Builder
	for _, v := range asked.Variables {
		fmt.Fprintf(&variables, "%s = %s\n", v.Key, v.Value)
	}
	r := &run{server: s, id: fmt.Sprint("run-", len(s.runs)), dir: s.uploaded, status: "errored", logs: map[string]string{}}
	s.runs = append(s.runs, r)
	testenv.Write(s.t, r.dir, map[string]string{"workspace.tfvars": s.options.Variables, "run.tfvars": variables.String()})

	if out, status := r.engine("init", "-no-color"); status != 0 {
		r.logs["plans"] = out
		return r
	}
	out, status := r.engine("plan", "-json", "-input=false", "-detailed-exitcode", "-out=plan",
		"-var-file=workspace.tfvars", "-var-file=run.tfvars", fmt.Sprint("-destroy=", asked.Destroy))
	if r.logs["plans"] = out; status == 1 {
		return r
	}
	r.json, _ = r.engine("show", "-json", "plan")
	if r.status, r.hasChanges = "planned_and_finished", status == 2; r.hasChanges {
		r.status = "planned_and_saved"
	}
	if asked.AutoApply && r.hasChanges {
		r.apply()
	}
	return r
}

// apply also discards the other saved plans, which are stale from then on.
func (r *run) apply() {
	for _, other := range r.server.runs {
		if other.status == "planned_and_saved" {
			other.status = "discarded"
		}
	}
	files, _ := filepath.Glob(filepath.Join(r.dir, "*.tfvars"))
	for _, file := range files { // OpenTofu would hold them against the plan's own values
		r.server.check(os.Remove(file))
	}
	out, status := r.engine("apply", "-json", "plan")
	r.logs["applies"] = "Terraform\non linux\nInitializing plugins and modules...\n" + out // the command line skips three lines
	if r.status = "applied"; status != 0 {
		r.status = "errored"
	}
}

func (r *run) engine(args ...string) (output string, status int) {
	cmd := exec.Command(r.server.binary, args...)
	cmd.Dir = r.dir
	out, _ := cmd.CombinedOutput() // the status tells
	return string(out), cmd.ProcessState.ExitCode()
}

func (r *run) resource() object {
	return resource("runs", r.id,
		object{"status": r.status, "has-changes": r.hasChanges, "actions": object{"is-confirmable": r.status == "planned_and_saved"}, "permissions": object{"can-apply": true}},
		map[string][2]string{"workspace": {"workspaces", "ws-1"}, "plan": {"plans", r.id}, "apply": {"applies", r.id}})
}

// phase returns the run's plan or apply, by the name of its type.
func (r *run) phase(typ string) object {
	status := "finished"
	if r.json == "" {
		status = "errored"
	}
	return resource(typ, r.id, object{"status": status, "has-changes": r.hasChanges, "log-read-url": r.server.https.URL + "/logs/" + r.id + "/" + typ}, nil)
}
