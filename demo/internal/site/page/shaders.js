// The shaders of scene.js. Colors are lit in linear light, and written as sRGB.

const common = `#version 300 es
precision highp float;
uniform vec3 eye;
uniform mat3 view;  // its columns are the camera's right, up and forward
uniform vec2 zoom;  // in halves of the screen's width and height

const vec3 toSun = normalize(vec3(0.5, 0.72, 0.42));
const float shadowReach = 32.0; // metres from the origin, within which things cast shadows

// toShadowMap returns where the sun sees a point, from -1 to 1 on each axis.
vec3 toShadowMap(vec3 p) {
  vec3 right = normalize(cross(vec3(0, 1, 0), toSun));
  return vec3(dot(p, right), dot(p, cross(toSun, right)), -dot(p, toSun)) / shadowReach;
}

vec3 skyColor(vec3 direction) {
  float sunward = 0.5 + 0.5 * dot(normalize(direction.xz + 1e-5), normalize(toSun.xz));
  vec3 horizon = mix(vec3(0.22, 0.13, 0.38), vec3(0.95, 0.36, 0.25), sunward * sunward);
  vec3 high = mix(vec3(0.06, 0.07, 0.26), vec3(0.008, 0.012, 0.06), smoothstep(0.15, 0.9, direction.y));
  vec3 low = vec3(0.012, 0.014, 0.05);
  return direction.y > 0.0 ? mix(horizon, high, smoothstep(0.0, 0.45, direction.y)) : mix(horizon, low, smoothstep(0.0, 0.3, -direction.y));
}

vec3 toSRGB(vec3 color) { return pow(color, vec3(1.0 / 2.2)); }
`;

/** The attributes of a mesh, and then those of a kit.Scene's instance. */
const attributes = `
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 axisX;
layout(location = 3) in vec3 axisY;
layout(location = 4) in vec3 axisZ;
layout(location = 5) in vec3 center;
layout(location = 6) in vec3 color;
layout(location = 7) in vec3 finish; // opacity, glow, and whether it is tiled

vec3 inWorld() { return center + mat3(axisX, axisY, axisZ) * position; }
`;

const shapeVertex = `${common}${attributes}
out vec3 point, facing, toEdges, paint;
flat out vec3 material, size;

void main() {
  point = inWorld();
  size = vec3(length(axisX), length(axisY), length(axisZ));
  facing = mat3(axisX, axisY, axisZ) * (normal / (size * size));
  toEdges = position * size;
  paint = pow(color, vec3(2.2));
  material = finish;
  const float near = 0.1;
  vec3 seen = (point - eye) * view;
  gl_Position = vec4(seen.xy * zoom, seen.z - 2.0 * near, seen.z);
}`;

const shapeInputs = `
in vec3 point, facing, toEdges, paint;
flat in vec3 material, size;
uniform bool hasEdges;
out vec4 pixel;
`;

const solidFragment = `${common}${shapeInputs}
uniform highp sampler2DShadow shadowMap;

float sunlight(vec3 n) {
  vec3 at = 0.5 + 0.5 * toShadowMap(point + 0.08 * n);
  float texel = 0.6 / float(textureSize(shadowMap, 0).x), sum = 0.0;
  for (int i = 0; i < 4; i++) sum += texture(shadowMap, at + vec3(texel * (vec2(i & 1, i >> 1) * 2.0 - 1.0), -0.0004));
  return max(dot(n, toSun), 0.0) * sum / 4.0;
}

// edge is 1 along a box's edges, where the second nearest of its sides is near too.
float edge() {
  vec3 gaps = size - abs(toEdges);
  float second = max(min(gaps.x, gaps.y), min(max(gaps.x, gaps.y), gaps.z));
  float width = min(0.06, 0.25 * min(size.x, min(size.y, size.z)));
  return 1.0 - smoothstep(width - fwidth(second), width + fwidth(second), second);
}

// grid is 1 on the lines between tiles of two metres.
float grid() {
  vec2 tile = point.xz / 2.0, blur = fwidth(tile);
  vec2 lines = (1.0 - smoothstep(vec2(0.012), 0.012 + 1.5 * blur, abs(fract(tile + 0.5) - 0.5))) * (1.0 - min(6.0 * blur, 1.0));
  return max(lines.x, lines.y);
}

void main() {
  vec3 n = normalize(facing), toPoint = point - eye;
  vec3 surface = paint * (1.0 - 0.3 * grid() * material.z * step(0.5, n.y));
  surface *= 1.0 + 0.7 * edge() * float(hasEdges) * (1.0 - material.y);

  vec3 ambient = mix(vec3(0.3, 0.24, 0.34), vec3(0.34, 0.38, 0.58), 0.5 + 0.5 * n.y) * (1.0 + 0.22 * n.x - 0.1 * n.z);
  ambient *= mix(0.6, 1.0, max(smoothstep(0.0, 1.6, point.y), n.y)); // a wall is darker near the floor
  vec3 light = ambient + vec3(1.5, 1.12, 0.78) * sunlight(n);
  vec3 color = surface * mix(light, vec3(1), material.y);

  float haze = 1.0 - exp(-pow(length(toPoint) / 135.0, 2.0));
  pixel = vec4(toSRGB(mix(color, skyColor(normalize(toPoint)), haze)), 1);
}`;

const lightFragment = `${common}${shapeInputs}
void main() {
  // A round light fades toward its outline.
  float headOn = abs(dot(normalize(facing), normalize(point - eye)));
  pixel = vec4(toSRGB(paint) * material.x * (hasEdges ? 1.0 : mix(0.15, 1.0, headOn * headOn)), 1);
}`;

const shadowVertex = `${common}${attributes}
void main() { gl_Position = vec4(toShadowMap(inWorld()), 1); }`;

// One triangle covers the screen, behind everything else.
const skyVertex = `${common}
out vec3 direction;

void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
  direction = view * vec3(corner / zoom, 1);
  gl_Position = vec4(corner, 1, 1);
}`;

const skyFragment = `${common}
in vec3 direction;
out vec4 pixel;

void main() {
  vec3 d = normalize(direction), cell = floor(d * 90.0);
  float isStar = step(0.985, fract(sin(dot(cell, vec3(12.9898, 78.233, 37.719))) * 43758.5453));
  float star = isStar * (1.0 - smoothstep(0.05, 0.2, length(fract(d * 90.0) - 0.5))) * smoothstep(0.2, 0.5, d.y);
  float sun = dot(d, toSun);
  pixel = vec4(toSRGB(skyColor(d) + star + vec3(1, 0.8, 0.55) * (smoothstep(0.9985, 0.999, sun) + 0.3 * pow(max(sun, 0.0), 40.0))), 1);
}`;

/** The vertex and the fragment shader of each program. */
export const shaders = {
  shadow: [shadowVertex, "#version 300 es\nvoid main() {}"],
  solid: [shapeVertex, solidFragment],
  sky: [skyVertex, skyFragment],
  light: [shapeVertex, lightFragment],
};
