package tfvars_test

import (
	"fmt"
	"log"
	"math/big"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func ExampleResolve() {
	set, err := tfvars.Resolve(tfvars.Module{Dir: "testdata/web"},
		tfvars.Env{"TF_VAR_password": "hunter2"},
		tfvars.File("testdata/web/prod.tfvars"),
		tfvars.Flag("replicas=5"),
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range set.Variables() {
		fmt.Println(v.Name, "=", v.Value)
	}
	replicas, _ := set.Variable("replicas")
	fmt.Println(replicas.Origin, "shadows", replicas.Shadowed[0].Origin)
	// Output:
	// database = {tier = "small"}
	// password = (sensitive)
	// replicas = 5
	// -var (source 3) shadows testdata/web/prod.tfvars:1
}

func ExampleResolve_mistakes() {
	_, err := tfvars.Resolve(tfvars.Module{Dir: "testdata/web"},
		tfvars.Values{"password": "hunter2", "replica": 2, "database": map[string]string{"teir": "large"}},
	)
	fmt.Println(err)
	// Output:
	// Values (source 1): Value for undeclared variable (replica): the module declares no such variable; did you mean "replicas"?
	// Values (source 1): Unknown object key (database): "teir" is not in the variable's type, so Terraform drops it; did you mean "tier"?
}

func ExampleValues_Render() {
	file, err := tfvars.Values{
		"script": `echo "${HOME}" > C:\temp`,
		"serial": new(big.Int).Lsh(big.NewInt(1), 64),
		"zone":   nil,
	}.Render(tfvars.HCL)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", file)
	// Output:
	// script = "echo \"$${HOME}\" > C:\\temp"
	// serial = 18446744073709551616
	// zone   = null
}
