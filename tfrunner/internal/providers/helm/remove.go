package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
)

// adoptTemplate names each object, so that the release takes it over, and its uninstall deletes it.
const adoptTemplate = `{{- range .Values.refs }}
---
{{ toJson (dict "apiVersion" .apiVersion "kind" .kind "metadata" (pick . "namespace" "name")) }}
{{- end }}`

// Reaches reports whether the cluster shows itself to be the one that has the leftovers.
func (c Cluster) Reaches(ctx context.Context, l *Leftovers) (bool, error) {
	if l.Cluster == "" {
		there, err := c.remaining(ctx, l)
		return len(there) > 0, err
	}
	uid, err := c.uid(ctx, l)
	return uid == l.Cluster, err
}

// remaining returns the objects that are still there, and drops from l the others and their namesakes.
func (c Cluster) remaining(ctx context.Context, l *Leftovers) ([]found, error) {
	var refs []ref
	for _, o := range l.Objects {
		refs = append(refs, o.ref)
	}
	there, err := c.find(ctx, l, refs...)
	if err != nil {
		return nil, err
	}
	l.Objects = slices.DeleteFunc(l.Objects, func(o object) bool {
		return !slices.ContainsFunc(there, func(f found) bool { return f.UID == o.UID })
	})
	return slices.DeleteFunc(there, func(f found) bool { return l.index(f) < 0 }), nil
}

func (l *Leftovers) index(f found) int {
	return slices.IndexFunc(l.Objects, func(o object) bool { return o.UID == f.UID })
}

// Remove deletes the leftovers of a release that is uninstalled. Those that stay remain in l, and the error says why.
func (c Cluster) Remove(ctx context.Context, l *Leftovers) error {
	if uid, err := c.uid(ctx, l); err != nil || uid != l.Cluster && l.Cluster != "" {
		return cmp.Or(err, errors.New("its provider now leads to another cluster"))
	}
	late := l.Install != nil
	if err := c.Survey(ctx, l); err != nil {
		return err
	}
	for i := 0; late && i < len(l.Objects); i++ {
		l.Objects[i].Doubt = "the install was cut off, and what it had made could not be seen then"
	}
	there, err := c.remaining(ctx, l)
	if err != nil || len(there) == 0 {
		return err
	}
	if err := c.confirmGone(ctx, l); err != nil {
		return err
	}

	var free []ref
	reasons := map[ref]error{}
	for _, definitions := range []bool{false, true} {
		for _, f := range there {
			if isDefinition(f.ref) != definitions {
				continue
			}
			if reasons[f.ref] = c.objection(ctx, l, f, free); reasons[f.ref] == nil {
				free = append(free, f.ref)
			}
		}
	}
	failure := c.delete(ctx, l, free)
	there, err = c.remaining(ctx, l)
	for _, f := range there {
		err = errors.Join(err, fmt.Errorf("%s stays: %w", f, cmp.Or(reasons[f.ref], failure, errors.New("it is still being deleted"))))
	}
	return err
}

// objection returns why an object is not to be deleted: it may be another's, or would take what is another's with it.
func (c Cluster) objection(ctx context.Context, l *Leftovers, f found, going []ref) error {
	if doubt := l.Objects[l.index(f)].Doubt; doubt != "" {
		return fmt.Errorf("it may be another's, since %s; delete it by hand if it is the sandbox's own, and else forget the sandbox", doubt)
	}
	if f.Owner != "" && f.Owner != l.ID && path.Base(f.Owner) != l.remover() {
		return fmt.Errorf("the release %s has taken it over", f.Owner)
	}
	var users []found
	var err error
	switch {
	case f.ref == namespace(f.Name):
		users, err = c.records(ctx, l, f.Name)
		users = slices.DeleteFunc(users, func(record found) bool { return record.Labels["name"] == l.remover() })
	case isDefinition(f.ref):
		users, err = c.find(ctx, l, f.Defines)
		users = slices.DeleteFunc(users, func(user found) bool {
			return slices.ContainsFunc(going, func(r ref) bool {
				return r == namespace(user.Namespace) || r.String() == user.String() && path.Dir(r.APIVersion) == path.Dir(user.APIVersion)
			})
		})
	}
	if len(users) > 0 {
		return fmt.Errorf("%s would go with it", users[0])
	}
	return err
}

// remover returns the name of the release that deletes the leftovers.
func (l *Leftovers) remover() string {
	return fmt.Sprintf("tfrunner-%.6x", sha256.Sum256([]byte(l.ID)))
}

// delete has a release take the objects over, and uninstalls that.
func (c Cluster) delete(ctx context.Context, l *Leftovers, refs []ref) error {
	if len(refs) == 0 {
		return nil
	}
	if release, _ := c.Types.Resources.Get(ReleaseType); release.Fields["take_ownership"] == nil { // find has used the type
		return errors.New("only version 3.1 or later of Helm's provider can delete it; delete it by hand")
	}
	home := refs[0].Namespace // of that release, which must not delete its own record
	if slices.ContainsFunc(refs, func(r ref) bool { return r.Namespace == "" }) {
		home = "default"
	}
	arguments := map[string]any{"name": l.remover(), "namespace": home, "timeout": l.Timeout, "take_ownership": true, "disable_openapi_validation": true}
	uninstall := func() error {
		return c.apply(ctx, map[string]any{"id": l.remover(), "name": l.remover(), "namespace": home, "timeout": l.Timeout, "wait": true}, applyPrior)
	}
	_ = uninstall() // of a try that was cut off; if it stays, the install fails
	failure := c.install(ctx, arguments, adoptTemplate, map[string]any{"refs": refs})
	return cmp.Or(failure, uninstall())
}
