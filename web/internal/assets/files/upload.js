import { announce, detailOf, dismiss, notify } from "./notice.js";

/**
 * <file-drop action> sends a file that is chosen or dropped, as the body of a
 * POST, and shows the answer. The fields of a form around it go in the address.
 */
class FileDrop extends HTMLElement {
  connectedCallback() {
    const input = /** @type {HTMLInputElement} */ (this.querySelector("input"));
    input.addEventListener("change", () => {
      this.#send(input.files?.[0]);
      input.value = ""; // so that the same file can be chosen again
    });
    this.addEventListener("dragover", (event) => {
      event.preventDefault();
      this.classList.add("over");
    });
    this.addEventListener("dragleave", () => this.classList.remove("over"));
    this.addEventListener("drop", (event) => {
      event.preventDefault();
      this.classList.remove("over");
      this.#send(event.dataTransfer?.files[0]);
    });
  }

  /** @param {File | undefined} file */
  #send(file) {
    if (!file) return;
    const progress = /** @type {HTMLProgressElement} */ (this.querySelector("progress"));
    const address = new URL(this.getAttribute("action") ?? "", location.href);
    for (const [name, value] of new FormData(this.closest("form") ?? undefined)) address.searchParams.set(name, `${value}`);

    const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
    request.upload.onprogress = ({ loaded, total }) => {
      if (loaded < total) progress.value = loaded / total;
      else progress.removeAttribute("value"); // the server is at work
    };
    request.onloadend = () => {
      progress.hidden = true;
      this.#show(request);
    };
    dismiss();
    progress.hidden = false;
    request.open("POST", address);
    request.setRequestHeader("HX-Request", "true");
    request.send(file);
  }

  /** @param {XMLHttpRequest} request */
  #show(request) {
    const [result, elsewhere] = [this.querySelector("[data-result]"), request.getResponseHeader("HX-Redirect")];
    if (request.status !== 200) {
      notify(detailOf(request.responseText), true);
    } else if (elsewhere) {
      location.assign(elsewhere);
    } else if (result) {
      result.innerHTML = request.responseText;
      htmx.process(result);
      announce(result.querySelector("[data-announce]")?.textContent);
    }
  }
}

customElements.define("file-drop", FileDrop);
