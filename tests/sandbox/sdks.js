// Both SDKs as their own docs set them up, with no word of Countersign.
import { Vercel } from "@vercel/sdk";
import { Octokit } from "octokit";

const vercel = new Vercel({ bearerToken: process.env.VERCEL_TOKEN });
const { deployments } = await vercel.deployments.getDeployments({ app: "storefront" });

const octokit = new Octokit({ auth: process.env.GITHUB_TOKEN });
const repository = { owner: "acme", repo: "storefront" };
const commits = await octokit.paginate(octokit.rest.repos.listCommits, { ...repository, per_page: 1 });
const write = await octokit.rest.git
  .createRef({ ...repository, ref: "refs/heads/unplanned", sha: commits[0].sha })
  .catch((error) => error.response);

console.log(
  JSON.stringify({
    deployments: deployments.map((it) => it.uid),
    commits: commits.length,
    write: write.data.error.code,
  }),
);
