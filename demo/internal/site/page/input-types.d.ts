/** A kit.Input. Keys are separated by spaces, and the mouse is in CSS pixels. */
interface FrameInput {
  down: string; justPressed: string; x: number; y: number; lookX: number; lookY: number;
  touch: boolean; stickX: number; stickY: number; aimX: number; aimY: number;
}

/** A kit.Touch. */
interface TouchControls { Stick: boolean; Drag: "" | "aims" | "looks"; Buttons: { Label: string; Key: string }[] | null }
