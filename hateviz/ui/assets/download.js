// Saves a file that came over the app's own connection.
export default function ({ data }) {
  if (window.hatevizSaved === data.id) return;
  window.hatevizSaved = data.id;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data.base64), (sign) => sign.charCodeAt(0))]));
  link.download = data.name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
