package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// graphGenerate returns the files of a random configuration that the engine can plan.
// Each object refers only to earlier ones, so there is no cycle.
func graphGenerate(seed uint64, engine testenv.Binary) map[string]string {
	root := &graphModule{Rand: rand.New(rand.NewPCG(seed, 0)), engine: engine, files: map[string]string{}}
	root.resource()
	root.add("provider", "fake").set("token", root.number())
	root.fill(25)
	return root.files
}

// A graphModule is a module that is being generated.
type graphModule struct {
	*rand.Rand
	engine testenv.Binary
	files  map[string]string // of the whole configuration
	dir    string
	depth  int

	blocks             []*graphSyntax
	values             []string // what an expression may refer to
	targets            []string // what depends_on may name
	managed, aliases   []string
	variables, outputs []string
}

func (m *graphModule) fill(objects int) {
	kinds := []func(){m.resource, m.resource, m.object, m.object, m.data, m.local, m.local, m.call}
	if m.depth == 0 {
		// A check in a module that is used as a whole gives Terraform a cycle.
		kinds = append(kinds, m.provider, m.call, m.check)
	} else {
		kinds = append(kinds, m.variable, m.variable, m.variable, m.output, m.output, m.output)
	}
	for range objects {
		graphPick(m, kinds)()
	}

	native, inJSON := testenv.RequireFake, []any{}
	for _, b := range m.blocks {
		if m.oneIn(3) {
			inJSON = append(inJSON, map[string]any{b.header[0]: b.json()})
		} else {
			native += b.hcl()
		}
	}
	text, _ := json.Marshal(inJSON)
	m.files[m.dir+"main.tf"], m.files[m.dir+"more.tf.json"] = native, string(text)
}

func graphPick[T any](m *graphModule, from []T) T { return from[m.IntN(len(from))] }

func (m *graphModule) oneIn(n int) bool { return m.IntN(n) == 0 }

func (m *graphModule) name() string { return fmt.Sprint("n", len(m.blocks)) }

func (m *graphModule) add(header ...string) *graphSyntax {
	m.blocks = append(m.blocks, &graphSyntax{header: header})
	return m.blocks[len(m.blocks)-1]
}

// number returns an expression that has few references, which keeps the graph sparse, and
// whose value is known and positive whatever they are.
func (m *graphModule) number(also ...string) string {
	refs := append([]string{"0"}, also...)
	for range min(m.IntN(4)/2+m.IntN(4)/3, len(m.values)) {
		refs = append(refs, "try("+graphPick(m, m.values)+", 0)")
	}
	return "length([" + strings.Join(refs, ", ") + "])"
}

// repeat may give a block count or for_each. It returns the ways to name its instances.
func (m *graphModule) repeat(b *graphSyntax) []string {
	switch m.IntN(5) {
	case 0:
		b.set("count", fmt.Sprintf("min(%d, %s)", 1+m.IntN(2), m.number()))
		return []string{"[0]", "[*]", ".*", "[0 + 0]"}
	case 1:
		b.set("for_each", "{ a = "+m.number()+" }")
		return []string{`["a"]`, `[lower("A")]`}
	default:
		return []string{""}
	}
}

func (m *graphModule) dependsOn(b *graphSyntax) {
	if len(m.targets) > 0 && m.oneIn(5) {
		b.setRaw("depends_on", []string{graphPick(m, m.targets)})
	}
}

func (m *graphModule) condition(b *graphSyntax, also ...string) {
	b.set("condition", m.number(also...)+" > 0").set("error_message", "tostring("+m.number()+")")
}

// block adds what resource and data blocks have in common.
func (m *graphModule) block(kind, typ string) *graphSyntax {
	b := m.add(kind, typ, m.name())
	address := strings.TrimPrefix(strings.Join(b.header, "."), "resource.")
	keys := m.repeat(b)
	m.dependsOn(b)
	if typ != "terraform_data" && len(m.aliases) > 0 && m.oneIn(2) {
		b.setRaw("provider", graphPick(m, m.aliases))
	}
	lifecycle := b.add("lifecycle")
	if m.oneIn(4) {
		m.condition(lifecycle.add(graphPick(m, []string{"precondition", "postcondition"})), "path.module")
	}
	if kind == "resource" {
		if len(m.managed) > 0 && m.oneIn(5) {
			lifecycle.setRaw("replace_triggered_by", []string{graphPick(m, m.managed)})
		}
		m.managed = append(m.managed, address)
	}
	b.address, b.keys = address, keys
	return b
}

// publish lets later objects refer to a block.
func (m *graphModule) publish(b *graphSyntax, attribute string) {
	m.targets = append(m.targets, b.address)
	m.values = append(m.values, b.address+graphPick(m, b.keys)+attribute)
}

func (m *graphModule) resource() {
	b := m.block("resource", "terraform_data").set("input", m.number())
	if m.oneIn(4) {
		provisioner := b.add("provisioner", "local-exec").set("command", m.number("self.id"))
		graphPick(m, []*graphSyntax{b, provisioner}).add("connection").set("host", m.number())
	}
	// `tofu graph` leaves import blocks out.
	if m.depth == 0 && b.keys[0] == "" && m.engine.AtLeast("1.6", "") && m.oneIn(3) {
		m.add("import").setRaw("to", b.address).set("id", "tostring("+m.number()+")")
	}
	m.publish(b, ".id")
}

func (m *graphModule) object() {
	b := m.block("resource", "fake_object").set("name", m.number())
	if m.oneIn(2) {
		b.add("rule").set("port", m.number())
	}
	if m.oneIn(2) {
		b.add("dynamic", "rule").set("for_each", "["+m.number()+"]").add("content").set("port", m.number("rule.value"))
	}
	m.publish(b, ".id")
}

func (m *graphModule) data() {
	m.publish(m.block("data", "fake_process").set("env", m.number()), ".region")
}

func (m *graphModule) check() {
	name := m.name()
	b := m.add("check", name)
	b.add("data", "fake_process", name).set("env", m.number())
	m.condition(b.add("assert"), "data.fake_process."+name)
}

func (m *graphModule) local() {
	name := m.name()
	m.add("locals").set(name, m.number())
	m.values = append(m.values, "local."+name)
}

func (m *graphModule) provider() {
	name := m.name()
	m.add("provider", "fake").setRaw("alias", `"`+name+`"`).set("token", m.number())
	m.aliases = append(m.aliases, "fake."+name)
}

func (m *graphModule) variable() {
	name := m.name()
	b := m.add("variable", name).setRaw("default", `"none"`)
	if m.engine.AtLeast("1.9", "1.9") && m.oneIn(3) {
		m.condition(b.add("validation"), "var."+name)
	}
	m.variables, m.values = append(m.variables, name), append(m.values, "var."+name)
}

func (m *graphModule) output() {
	name := m.name()
	b := m.add("output", name).set("value", m.number())
	m.dependsOn(b)
	if m.oneIn(4) {
		m.condition(b.add("precondition"), "path.module")
	}
	m.outputs = append(m.outputs, name)
}

func (m *graphModule) call() {
	if m.depth == 3 {
		return
	}
	name := m.name()
	child := &graphModule{Rand: m.Rand, engine: m.engine, files: m.files, dir: m.dir + name + "/", depth: m.depth + 1}
	child.fill(12 - 3*m.depth)
	for i := range 1 + m.IntN(2) { // a second call shares the sources
		b := m.add("module", fmt.Sprint(name, "_", i)).setRaw("source", `"./`+name+`"`)
		b.address, b.keys = strings.Join(b.header, "."), m.repeat(b)
		m.dependsOn(b)
		if len(m.aliases) > 0 && m.oneIn(2) {
			b.setRaw("providers", map[string]string{"fake": graphPick(m, m.aliases)})
		}
		for _, variable := range child.variables {
			b.set(variable, m.number())
		}
		for _, output := range child.outputs {
			m.values = append(m.values, b.address+graphPick(m, b.keys)+"."+output)
		}
		m.publish(b, "")
	}
}

// A graphSyntax is a block that can be written in either syntax.
type graphSyntax struct {
	header       []string
	native, data map[string]any // its attributes, in HCL and in JSON
	nested       []*graphSyntax

	address string
	keys    []string
}

func (b *graphSyntax) add(header ...string) *graphSyntax {
	b.nested = append(b.nested, &graphSyntax{header: header})
	return b.nested[len(b.nested)-1]
}

func (b *graphSyntax) put(name string, native, data any) *graphSyntax {
	if b.native == nil {
		b.native, b.data = map[string]any{}, map[string]any{}
	}
	b.native[name], b.data[name] = native, data
	return b
}

func (b *graphSyntax) set(name, expr string) *graphSyntax { return b.put(name, expr, "${"+expr+"}") }

// setRaw sets an attribute that Terraform does not evaluate: a word, a quoted string, or one word in a list or map.
func (b *graphSyntax) setRaw(name string, value any) *graphSyntax {
	switch value := value.(type) {
	case string:
		return b.put(name, value, strings.Trim(value, `"`))
	case map[string]string:
		return b.put(name, "{ fake = "+value["fake"]+" }", value)
	default:
		return b.put(name, value, value)
	}
}

func (b *graphSyntax) hcl() string {
	text := strings.Join(b.header, " ") + " {\n"
	for _, name := range slices.Sorted(maps.Keys(b.native)) {
		text += fmt.Sprintln(name, "=", b.native[name])
	}
	for _, nested := range b.nested {
		text += nested.hcl()
	}
	return text + "}\n"
}

func (b *graphSyntax) json() map[string]any {
	body := map[string]any{}
	maps.Copy(body, b.data)
	for _, nested := range b.nested {
		body[nested.header[0]] = nested.json()
	}
	for _, label := range slices.Backward(b.header[1:]) {
		body = map[string]any{label: body}
	}
	return body
}
