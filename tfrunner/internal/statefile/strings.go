package statefile

// Strings returns the strings in the named attributes of every object of a type.
func (s State) Strings(typ string, attributes []string) (all []string) {
	for _, r := range s.Resources {
		for _, in := range r.Instances {
			for _, name := range attributes {
				if r.Type == typ {
					all = appendStrings(all, decode(in.Attributes[name]))
				}
			}
		}
	}
	return all
}
