// One gesture does one thing. The second click of a double click, and each repeat of a held key,
// would otherwise land on whatever the first has put in its place.

let isSpent = false;

/** Drops the rest of the click or key press that is under way. */
export function spendGesture() {
  isSpent = true;
}

function guard(event) {
  const isRepeat = event.repeat || event.detail > 1;
  if (!isRepeat) isSpent = false;
  else if (isSpent) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

for (const type of ["click", "keydown"]) addEventListener(type, guard, { capture: true });
