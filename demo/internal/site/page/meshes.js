// The triangles of kit's shapes. Each fills the cube from -1 to 1 as far as it can.

/** @typedef {[number, number, number]} Point */

/**
 * A vertex is its position and then its normal. Seen from outside, a triangle's three go counter-clockwise.
 * @typedef {number[]} Vertices
 */

const segments = 16; // around a ball or a cylinder

/**
 * Returns a flat face, from its corners in counter-clockwise order.
 * @param {Point} normal
 * @param {Point[]} corners
 */
function face(normal, ...corners) {
  return corners.slice(2).flatMap((corner, i) => [corners[0], corners[i + 1], corner].flatMap((p) => [...p, ...normal]));
}

/**
 * Returns two triangles between four whole vertices.
 * @param {number[][]} corners
 */
const quad = (...[a, b, c, d]) => [a, b, c, a, c, d].flat();

/** @param {number} count */
const upTo = (count) => Array.from({ length: count }, (_, i) => i);

/** @param {number} segment */
const around = (segment) => [Math.sin((2 * Math.PI * segment) / segments), Math.cos((2 * Math.PI * segment) / segments)];

const bottom = face([0, -1, 0], [-1, -1, -1], [1, -1, -1], [1, -1, 1], [-1, -1, 1]);
const right = face([1, 0, 0], [1, -1, 1], [1, -1, -1], [1, 1, -1], [1, 1, 1]);

const cube = [
  ...bottom,
  ...right,
  ...face([0, 1, 0], [-1, 1, 1], [1, 1, 1], [1, 1, -1], [-1, 1, -1]),
  ...face([-1, 0, 0], [-1, -1, -1], [-1, -1, 1], [-1, 1, 1], [-1, 1, -1]),
  ...face([0, 0, 1], [-1, -1, 1], [1, -1, 1], [1, 1, 1], [-1, 1, 1]),
  ...face([0, 0, -1], [1, -1, -1], [-1, -1, -1], [-1, 1, -1], [1, 1, -1]),
];

const wedge = [
  ...bottom,
  ...right,
  ...face([-Math.SQRT1_2, Math.SQRT1_2, 0], [-1, -1, -1], [-1, -1, 1], [1, 1, 1], [1, 1, -1]),
  ...face([0, 0, 1], [-1, -1, 1], [1, -1, 1], [1, 1, 1]),
  ...face([0, 0, -1], [1, -1, -1], [-1, -1, -1], [1, 1, -1]),
];

function cylinder() {
  /** @type {(segment: number, y: number) => number[]} */
  const side = (segment, y) => {
    const [x, z] = around(segment);
    return [x, y, z, x, 0, z];
  };
  /** @type {(y: number) => Point[]} */
  const rim = (y) => upTo(segments).map((i) => [around(i * y)[0], y, around(i * y)[1]]);
  const sides = upTo(segments).flatMap((i) => quad(side(i, -1), side(i + 1, -1), side(i + 1, 1), side(i, 1)));
  return [...sides, ...face([0, 1, 0], ...rim(1)), ...face([0, -1, 0], ...rim(-1))];
}

function ball() {
  const bands = segments / 2;
  /** @type {(segment: number, band: number) => number[]} */
  const vertex = (segment, band) => {
    const [x, z] = around(segment);
    const [radius, depth] = around(band);
    const point = [x * radius, -depth, z * radius];
    return [...point, ...point];
  };
  return upTo(bands).flatMap((j) => upTo(segments).flatMap((i) => quad(vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1), vertex(i, j + 1))));
}

/**
 * In the order of kit.Shape. A mesh that has edges gets them drawn lighter.
 * @type {{vertices: Vertices, hasEdges: boolean}[]}
 */
export const meshes = [
  { vertices: cube, hasEdges: true },
  { vertices: ball(), hasEdges: false },
  { vertices: cylinder(), hasEdges: false },
  { vertices: wedge, hasEdges: true },
];
