"""What the viewer's graph has drawn."""

# The canvas's pixels that have exactly the colour of a theme variable.
PIXELS = """(canvas, name) => {
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(canvas).getPropertyValue(name);
  const wanted = Number.parseInt(context.fillStyle.slice(1), 16);
  const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    if (((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]) !== wanted) continue;
    found.push([(at / 4) % canvas.width, Math.floor(at / 4 / canvas.width)]);
    if (found.length === 20000) break;
  }
  return found;
}"""
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def pixels(page, name):
    page.evaluate(TWO_FRAMES)
    page.wait_for_selector("canvas[aria-busy=false]")
    return page.locator("canvas").evaluate(PIXELS, f"--{name}")
