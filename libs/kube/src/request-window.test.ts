import { RequestWindow } from './request-window.js';

async function widthOf(window: RequestWindow) {
  let [inFlight, most] = [0, 0];
  const request = async () => {
    most = Math.max(most, ++inFlight);
    await new Promise((resolve) => setImmediate(resolve));
    inFlight--;
  };
  await Promise.all(Array.from({ length: 100 }, () => window.run(request)));
  return most;
}

test('the window halves when the server pushes back, and regrows with success', async () => {
  const window = new RequestWindow();
  expect(await widthOf(window)).toBe(32);
  window.pushedBack();
  expect(await widthOf(window)).toBe(16);
  for (let n = 0; n < 500; n++) window.succeeded();
  expect(await widthOf(window)).toBe(32);
});
