// What the scripts use of htmx, for the type checker.
declare const htmx: { process(element: Element): void };

type HtmxEvent = CustomEvent<{
  xhr: XMLHttpRequest;
  successful: boolean;
  requestConfig: { formData: FormData; headers: Record<string, string>; triggeringEvent?: Event; verb: string };
}>;

interface DocumentEventMap {
  "htmx:afterRequest": HtmxEvent;
  "htmx:afterSwap": HtmxEvent;
  "htmx:beforeOnLoad": HtmxEvent;
  "htmx:beforeSwap": HtmxEvent;
  "htmx:oobBeforeSwap": CustomEvent<{ fragment: Element }>;
  "htmx:sendError": HtmxEvent;
  "live-added": Event;
}
