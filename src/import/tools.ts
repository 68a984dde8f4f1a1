/** The values of `--from`. */
export const TOOLS = ['kube-downscaler', 'go-kube-downscaler', 'kube-green', 'keda', 'zalando', 'alibaba'] as const;

export type Tool = (typeof TOOLS)[number];
