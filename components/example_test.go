package components_test

import (
	"fmt"
	"math"

	"github.com/oyako-net/oyako/components"
)

// A shot from something that has turned a quarter to the left.
func Example() {
	turned := components.AxisAngle(components.Vec3{Y: 1}, math.Pi/2)
	ray := components.Ray3{Direction: turned.Rotate(components.Vec3{Z: 1})}
	distance, hit := components.Sphere{Center: components.Vec3{X: 10}, Radius: 1}.Cast(ray)
	fmt.Printf("%.1f %v\n", distance, hit)
	// Output: 9.0 true
}
