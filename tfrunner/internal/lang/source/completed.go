package source

// Completed returns t with the modules that it lacks taken from installed, which is the same configuration after init.
func (t *Tree) Completed(installed *Tree) *Tree {
	if t == nil {
		return installed
	} else if installed == nil {
		return t
	}
	whole := *t
	whole.Calls = map[string]*Tree{}
	for name, child := range t.Calls {
		whole.Calls[name] = child.Completed(installed.Calls[name])
	}
	return &whole
}
