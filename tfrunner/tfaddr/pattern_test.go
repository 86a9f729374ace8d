package tfaddr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

const (
	first  = `aws_subnet.app[0]`
	second = `aws_subnet.app[1]`
	star   = `aws_subnet.apps["*"]`
	data   = `data.aws_subnet.app`
	child  = `module.net["eu"].aws_subnet.app["a"]`
	deep   = `module.net["us"].module.logs.aws_s3_bucket.this`
	cousin = `module.network.aws_s3_bucket.this`
)

var (
	everything = []string{first, second, star, data, child, deep, cousin}
	patterns   = map[string][]string{
		`aws_subnet.app`:            {first, second},
		`aws_subnet.app[*]`:         {first, second},
		`aws_subnet.app[1]`:         {second},
		`aws_subnet.app["1"]`:       nil,
		`aws_subnet.*["*"]`:         {star},
		`aws_*.app*`:                {first, second, star},
		`data.*.*`:                  {data},
		`module.net`:                {child, deep},
		`module.net.*`:              {child, deep},
		`module.net["us"]`:          {deep},
		`module.net.aws_subnet.app`: {child},
		`module.*.aws_s3_bucket.*`:  {cousin},
		`**.aws_s3_bucket.*`:        {deep, cousin},
		`**.aws_subnet.app`:         {first, second, child},
		`module.net.**.aws_s3_*.*`:  {deep},
		`module.net[*].module.log*`: {deep},
		`module.net["eu"].module.*`: nil,
		`*`:                         everything,
	}
)

func TestMatch(t *testing.T) {
	for text, want := range patterns {
		pattern, err := tfaddr.ParsePattern(text)
		require.NoError(t, err)
		var got []string
		for _, address := range everything {
			if pattern.Match(mustParse(t, address)) {
				got = append(got, address)
			}
		}
		assert.Equal(t, want, got, text)
	}
	assert.False(t, tfaddr.Pattern{}.Match(tfaddr.Address{}))
}

func TestPatternParts(t *testing.T) {
	pattern, err := tfaddr.ParsePattern(`module.m["[x]"].module.n[*].data.a.b[3]`)
	require.NoError(t, err)
	assert.Equal(t, "module.m.module.n.data.a.b", pattern.Block().String())
	assert.Equal(t, []tfaddr.Key{tfaddr.Name("[x]"), tfaddr.Index(3)}, pattern.Keys())
	resource, fixed := pattern.Resource()
	assert.True(t, fixed)
	assert.Equal(t, "data.a.b", resource.String())
}

func TestPatternErrors(t *testing.T) {
	for _, text := range []string{"", "aws_subnet", "aws_subnet.app.id", "module.", "module.net.", "a.b[eu]", "a.b c.d"} {
		_, err := tfaddr.ParsePattern(text)
		assert.ErrorContains(t, err, "patterns look like aws_subnet.app[0]", text)
	}
}

func FuzzParsePattern(f *testing.F) {
	for text := range patterns {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pattern, err := tfaddr.ParsePattern(text)
		if err != nil {
			return
		}
		block, err := tfaddr.ParsePattern(pattern.Block().String())
		require.NoError(t, err)
		for _, text := range everything {
			if a := mustParse(t, text); pattern.Match(a) {
				require.True(t, block.Match(a.Block()))
			}
		}
	})
}
