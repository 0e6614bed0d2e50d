// Saves a file that came over the app's own connection: a line of JSON, then its bytes.
export default function ({ data }) {
  const end = data.indexOf("\n".charCodeAt(0));
  const { name, id } = JSON.parse(new TextDecoder().decode(data.subarray(0, end)));
  if (window.hatevizSaved === id) return;
  window.hatevizSaved = id;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([data.subarray(end + 1)]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
