import { useEffect, useState } from 'preact/hooks';
import { takeToken } from './api.js';

/** The view that is shown. It is kept in the URL's fragment, so that reloading and the back button work. */
export type Route = Readonly<Partial<Record<'view' | 'namespace' | 'zone' | 'workload', string>>>;

export function hrefOf(route: Route): string {
  const entries = Object.entries(route).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

function currentRoute(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function useRoute(): [Route, (change: Route) => void] {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    addEventListener('hashchange', () => (takeToken() ? location.reload() : setRoute(currentRoute())));
  }, []);
  const go = (change: Route): void => {
    location.hash = hrefOf({ ...currentRoute(), ...change });
    setRoute(currentRoute());
  };
  return [route, go];
}
